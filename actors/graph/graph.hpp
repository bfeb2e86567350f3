#pragma once

#include "actors/graph/operations/operations.hpp"
#include "actors/interfaces/builtin.hpp"
#include "actors/runtime/runtime.hpp"
#include "config/settings/settings.hpp"

namespace graph_os {

/// One call of a graph tool.
struct graph_request {
  graph::operation run;
  storage::access mode;
  builtin_call call;
};

/// Gives each request its turn and a connection to the caller's graph, and runs it off the loop.
using graph_actor = actor<graph_request>;

/// Opens no graph until one is used.
graph_actor start_graph(runtime& system, const config::settings& settings,
                        storage::engine_ptr engine);

/// `graph_query`, `graph_search`, `graph_write` and `graph_analyze`.
builtin_list graph_tools(const graph_actor& graphs);

graph::limits query_limits(const config::settings& settings);

} // namespace graph_os
