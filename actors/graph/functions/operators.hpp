#pragma once

#include "actors/graph/cypher/syntax.hpp"

namespace graph_os::graph {

value nodes_of(const value& path);
value relationships_of(const value& path);

/// Cypher has three truth values: null is unknown.
std::optional<bool> to_truth(const value& item);

/// Any operator from `op::equal` to `op::matches`.
value apply(op what, const value& left, const value& right);

value negated(const value& number);

/// Bounds count from the end when negative, and are clamped.
value slice(const list& items, int64_t from, int64_t to);

/// `subject.key` of a map, node or relationship.
value property_of(transaction& graph, const value& subject, std::string_view key);

/// The map of a map's, node's or relationship's properties.
value properties_of(transaction& graph, const value& subject);

/// Whether all of `text` matches the regular expression.
bool matches_whole(const std::string& text, const std::string& expression);

/// `toString` of a string, number or boolean.
std::string to_text(const value& item);

} // namespace graph_os::graph
