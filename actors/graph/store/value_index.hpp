#pragma once

#include "actors/graph/store/node.hpp"

/// Every node property is indexed, as bytes that sort the way the values do. Long strings are cut
/// and numbers rounded, so a range may hold too much but never too little: readers test each node.
namespace graph_os::graph {

/// Some nodes that one index scan finds.
struct node_range {
  enum class by { all, label, id, entry, source_of, target_of };

  by index = by::all;

  /// The label, the id, the relationship type, or the first entry.
  std::string low;

  /// The last entry.
  std::string high;
};

/// The node's entries, sorted.
std::vector<std::string> index_entries(const node& indexed);

node_range equal_to(std::string_view key, const value& wanted);
node_range at_least(std::string_view key, const value& bound);
node_range at_most(std::string_view key, const value& bound);
node_range starting_with(std::string_view key, const value& prefix);

} // namespace graph_os::graph
