#pragma once

#include "actors/graph/plan/plan.hpp"

/// What the planner can read from a pattern's conditions.
namespace graph_os::graph {

/// Whether an expression could be evaluated now.
using readiness = std::function<bool(const expression&)>;

/// The pattern's labels, properties and WHERE as conditions that must all hold.
std::vector<expression> conditions_of(const pattern& shape, size_t& slots);

/// The index lookup that finds each node in `slot` that could meet `condition`, if there is one.
std::optional<seek> seek_for(const expression& condition, size_t slot, const readiness& ready);

/// Reads `all(r IN edges WHERE ...)` or `none(n IN nodes(path) WHERE ...)` and the like.
std::optional<element_test> element_test_for(const expression& condition, size_t edges, size_t path,
                                             const readiness& ready);

} // namespace graph_os::graph
