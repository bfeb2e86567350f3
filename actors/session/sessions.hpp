#pragma once

#include "actors/interfaces/approvals.hpp"
#include "actors/interfaces/builtin.hpp"
#include "actors/interfaces/movable_session.hpp"
#include "actors/interfaces/results.hpp"
#include "actors/interfaces/spans.hpp"
#include "actors/runtime/runtime.hpp"
#include "actors/session/seal.hpp"

namespace graph_os {

/// The actors that the call path leads through.
struct session_services {
  std::shared_ptr<const config::settings> settings;
  published<catalog_snapshot> snapshots;
  catalog_actor catalog;
  approvals_actor approvals;
  results_actor results;
  audit_actor audit;
  graph_os::audit_failing audit_failing;

  /// Where a person can approve in a browser; empty when there is no console. It may block.
  std::function<std::string()> console_url = [] { return ""; };
  serving::seal seal;

  /// Unset when no collector is.
  spans_actor spans;
};

/// Starts the pool for sessionless requests.
std::shared_ptr<movable_sessions> start_sessions(runtime& system, session_services services);

/// `call_tool` and `call_read_tool`.
builtin_list forwarding_tools();

} // namespace graph_os
