#pragma once

#include "actors/graph/plan/plan.hpp"

namespace graph_os::graph {

/// A running query: its graph, and the one row that all its steps read and write in place.
struct frame {
  transaction& graph;
  list row;
};

value evaluate(const expression& whole, frame& at);

/// Whether a condition is true, rather than false or unknown.
bool holds(const expression& condition, frame& at);
bool all_hold(const std::vector<expression>& conditions, frame& at);

} // namespace graph_os::graph
