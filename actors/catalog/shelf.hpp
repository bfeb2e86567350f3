#pragma once

#include <set>

#include "actors/catalog/definition.hpp"
#include "actors/catalog/pins/pins.hpp"
#include "actors/interfaces/audit.hpp"

namespace graph_os::cataloguing {

/// The settings that bear on single tools.
struct tool_policy {
  std::vector<std::string> always_load;
  std::vector<std::string> always_load_tools;
  std::vector<std::string> preapproved_tools;

  /// Whether some tool of `entry` may be listed from the start.
  bool may_always_list(const config::child_entry& entry) const;
};

/// Exposed names of tools and of prompts.
struct name_sets {
  std::set<std::string, std::less<>> tools;
  std::set<std::string, std::less<>> prompts;

  bool operator==(const name_sets&) const = default;
};

/// All that is made of one child's listing, or of the built-ins. It is kept until that changes.
struct shelf {
  /// Both null for the built-ins.
  std::shared_ptr<const config::child_entry> entry;
  std::shared_ptr<const child_listing> listing;
  std::shared_ptr<const builtin_list> builtins;

  /// The first `segment->tiers.size()` of them are in the index.
  std::vector<catalog_tool> tools;
  std::vector<prompt_record> prompts;
  std::vector<withheld_tool> withheld;
  std::shared_ptr<const ranking::segment> segment;

  /// What the server is for, in its operator's words or its own.
  std::string about;
  size_t listed_bytes = 0;

  /// The names that it had to leave to others.
  name_sets avoided;

  /// Set while a pin holds something back: the count of acceptances when it was made.
  std::optional<int64_t> held_since;

  /// Why its pins could not be read or stored.
  std::string pin_problem;
};

using shelf_ptr = std::shared_ptr<const shelf>;

shelf_ptr shelve(std::shared_ptr<const builtin_list> builtins, const tool_policy& policy);

/// Blocks on `pins`. Each change of a definition goes to `audit`.
shelf_ptr shelve(const fleet_member& member, name_sets avoided, const tool_policy& policy,
                 pin_store& pins, const std::function<void(audit_record)>& audit);

} // namespace graph_os::cataloguing
