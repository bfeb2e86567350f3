#pragma once

#include "actors/graph/graph.hpp"

namespace graph_os::graph {

/// Runs a request to its end, blocking. Opens the graph's store if `db` is null, and closes it
/// again if it fails.
mcp::outcome run_job(const graph_request& request, const storage::engine& engine,
                     std::unique_ptr<storage::connection>& db, const limits& allowed);

} // namespace graph_os::graph
