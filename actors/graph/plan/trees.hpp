#pragma once

#include <set>

#include "actors/graph/cypher/syntax.hpp"

/// Questions about bound expressions.
namespace graph_os::graph {

/// Whether `test` holds for the expression or any part of it.
bool any_part(const expression& whole, const std::function<bool(const expression&)>& test);

std::set<size_t> slots_read(const expression& whole);

/// Whether it calls `rand()` or the like.
bool is_volatile(const expression& whole);

bool same(const expression& a, const expression& b);

expression variable_at(size_t slot);

/// Calls `each` for every node and relationship of a pattern.
void for_each_element(const pattern& shape,
                      const std::function<void(const element_pattern&)>& each);

} // namespace graph_os::graph
