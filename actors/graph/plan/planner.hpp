#pragma once

#include "actors/graph/plan/plan.hpp"

namespace graph_os::graph {

/// Orders the search for a bound pattern: it starts where an index promises the fewest nodes,
/// expands from there, and tests each condition as soon as its variables are bound. Takes any
/// further slots that it needs from `slots`.
std::shared_ptr<const match_plan> plan_match(const pattern& shape, size_t& slots);

/// The step that builds a named path.
path_step step_for(const path_pattern& path);

} // namespace graph_os::graph
