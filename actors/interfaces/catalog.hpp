#pragma once

#include <span>

#include "actors/interfaces/fleet.hpp"

namespace graph_os {

class schema;
struct builtin;

/// A tool that a child lists and that is not offered.
struct withheld_tool {
  /// What its child calls it.
  std::string own_name;
  std::string reason;

  /// Only callers who may use this tier may learn of it.
  graph_os::tier tier = tier::write;
};

/// A child as the catalog has it.
struct server_record : fleet_member {
  bool offers_resources = false;
  bool offers_subscriptions = false;
  bool offers_completions = false;

  /// Its offered tools, of every tier, and the bytes that listing them would take.
  size_t tool_count = 0;
  size_t listed_bytes = 0;
  std::span<const withheld_tool> withheld;

  /// Whether `who` holds its `required_scopes`.
  bool visible_to(const caller& who) const { return who.holds(entry->required_scopes); }
};

/// A tool, a child's or built in.
struct tool_record {
  /// What clients call it.
  std::string name;

  /// What its child calls it.
  std::string own_name;

  /// The entry's name; empty for a built-in.
  std::string server;
  const graph_os::builtin* builtin = nullptr;

  graph_os::tier tier = tier::write;

  /// Whether the operator has consented to its calls in advance.
  bool preapproved = false;

  /// Whether it is in `tools/list` without being loaded: resident, or always loaded.
  bool always_listed = false;

  /// Its object in `tools/list`, as JSON text.
  std::string listed;

  /// The SHA-256 of its whole definition, in hex.
  std::string fingerprint;
  std::shared_ptr<const schema> input_schema;
  std::vector<mcp::header_param> header_params;
};

struct prompt_record {
  std::string name;
  std::string own_name;
  std::string server;

  /// Its object in `prompts/list`, as JSON text.
  std::string listed;
};

/// The catalog at one moment. What a caller may not see is, for that caller, not there.
/// Pointers stay valid as long as the snapshot.
class catalog_snapshot {
public:
  virtual ~catalog_snapshot() = default;

  virtual const tool_record* find_tool(const caller& who, std::string_view name) const = 0;

  /// A few names like one that was not found.
  virtual std::vector<std::string> nearest_tools(const caller& who,
                                                 std::string_view name) const = 0;

  /// The tools that are `always_listed`, in a fixed order.
  virtual std::vector<const tool_record*> listed_tools(const caller& who) const = 0;

  /// Every tool that `who` may call, built-ins too, in a fixed order.
  virtual std::vector<const tool_record*> callable_tools(const caller& who) const = 0;

  /// In a fixed order.
  virtual std::vector<const prompt_record*> prompts(const caller& who) const = 0;

  /// Every entry, whoever may see it, in the order of their names.
  virtual std::span<const server_record> servers() const = 0;
  virtual const server_record* find_server(std::string_view name) const = 0;

  /// The `instructions` of `initialize` and `server/discover`.
  virtual std::string instructions(const caller& who) const = 0;

  /// Whether no child is waited for, so that `await_listings` would answer at once.
  virtual bool settled() const = 0;
};

using snapshot_ptr = std::shared_ptr<const catalog_snapshot>;

/// Answers, with the snapshot of that moment, once the children that have never been seen have
/// listed their tools or failed.
struct await_listings {
  enum class of : uint8_t {
    /// Those that are always loaded, for 5 s at most.
    always_loaded,
    /// All of them, for 5 s at most.
    fleet,
    /// Those that could own the tool or prompt `name`, until it is there or they time out.
    owner,
  };

  of children;
  caller_ptr caller;
  std::string name;
  answer<snapshot_ptr> reply;
};

/// Turns the `fleet_state` into a `published<catalog_snapshot>`.
using catalog_actor = actor<await_listings>;

} // namespace graph_os
