#pragma once

#include <atomic>
#include <functional>

#include "actors/interfaces/audit.hpp"
#include "actors/interfaces/catalog.hpp"
#include "config/base/json.hpp"

namespace graph_os {

/// The tools that a session has loaded, by name, and whether each is unloaded after one call.
using mounted_tools = std::map<std::string, bool, std::less<>>;

/// A call that has passed visibility, validation and the gate.
struct builtin_call {
  caller_ptr caller;
  json arguments;

  /// The same arguments as the caller wrote them.
  wire::payload written;
  snapshot_ptr catalog;

  /// Null when there is no session. The handler may change it, but only before it returns.
  mounted_tools* mounted = nullptr;

  /// Set when the caller gives up; long work should look at it.
  std::shared_ptr<const std::atomic<bool>> abandoned;

  /// The result is then paged and audited like a child's.
  answer<mcp::outcome> reply;

  /// The call's audit record so far, which says who consented. Valid until the handler returns.
  const audit_record* record = nullptr;
};

/// What a person is asked about when a call stands for more than its arguments show.
struct call_preview {
  std::string shown;

  /// What else the consent depends on, such as the fingerprints of other tools.
  std::string binding;
};

/// A built-in tool, declared once.
struct builtin {
  std::string name;
  std::string description;
  graph_os::tier tier = tier::read;

  /// JSON text.
  std::string input_schema;

  /// Whether it is listed from the start. Others are found with `find_tools`.
  bool resident = false;

  /// Whether it first waits, 5 s at most, for children that have never been seen.
  bool awaits_fleet = false;

  /// Whether its results are pages already.
  bool pages_itself = false;

  /// Set for `call_tool` and `call_read_tool`, which stand for the tool that they name, up to this
  /// tier, and have no handler. A tool of the read tier says `readOnlyHint: true` unless this is
  /// above read.
  std::optional<graph_os::tier> forwards_up_to;

  /// Runs in the session's turn, on the loop: anything slow goes to an actor or `run_blocking`.
  std::function<void(builtin_call)> handler;

  /// Runs off the loop, before the gate; an error refuses the arguments. Neither `remember` nor a
  /// preapproval covers a tool that has this.
  std::function<expected<call_preview>(const catalog_snapshot&, const caller&,
                                       const wire::payload& arguments)>
      preview;
};

using builtin_list = std::vector<builtin>;

} // namespace graph_os
