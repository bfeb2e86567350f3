#pragma once

#include <set>
#include <variant>

#include "actors/graph/cypher/syntax.hpp"

/// How a pattern is found: steps that each bind or test part of the row, as nested loops.
namespace graph_os::graph {

/// A way to find a node through an index. It may find too many, so filters still follow.
struct seek {
  enum class by {
    id,
    ids,
    equal,
    one_of,
    prefix,
    at_least,
    at_most,
    labels,
    edge_types,
    edge_end,
    either
  };

  by what = by::equal;

  /// The property's key, or labels or types of which any will do.
  std::vector<std::string> names;
  expression operand;

  /// For `edge_types`: whether the node is the source.
  bool outgoing = true;

  /// For `either`: the sides of an OR.
  std::vector<seek> sides;
};

/// Binds a node, using whichever of `seeks` turns out to be the narrowest.
struct scan_step {
  size_t slot = no_slot;
  std::vector<seek> seeks;

  /// Tested here, and not by a filter, so that the label index spares reading the node.
  std::vector<std::string> labels;
};

/// Drops the row unless a variable from an earlier clause holds a node, or a relationship.
struct check_step {
  size_t slot = no_slot;
  kind wanted = kind::node;
};

struct filter_step {
  std::vector<expression> conditions;
};

/// A condition on each relationship or node of a path, tested while the path grows.
struct element_test {
  size_t slot = no_slot;
  expression condition;
  bool on_nodes = false;
  bool wanted = true;
};

/// Binds a named path from the parts that earlier steps bound.
struct path_step {
  size_t slot = no_slot;
  size_t start = no_slot;
  std::vector<size_t> edges;
};

/// Follows relationships from a bound node.
struct expand_step {
  size_t from = no_slot;
  size_t edge = no_slot;
  size_t to = no_slot;
  bool edge_bound = false;
  bool to_bound = false;
  direction way = direction::both;
  std::vector<std::string> types;

  bool variable_length = false;
  size_t min = 1;
  size_t max = 1;

  /// Whether this runs from the pattern's right to its left.
  bool backwards = false;

  /// Whether anything reads the list of relationships.
  bool edges_used = true;
  std::vector<element_test> tests;

  /// Whether two trails to one node give the same match, since nothing else tells them apart.
  bool only_ends_matter = false;
};

/// The shortest of the paths between two bound nodes that meet `conditions`.
struct shortest_step {
  expand_step walk;
  bool all = false;
  std::optional<path_step> path;
  std::vector<expression> conditions;
};

using step =
    std::variant<scan_step, check_step, filter_step, path_step, expand_step, shortest_step>;

struct match_plan {
  std::vector<step> steps;

  /// The slots that the pattern declares.
  std::set<size_t> declared;
};

/// Parses a query, checks it, puts in its parameters and plans each of its patterns.
query compile(std::string_view source, const map& parameters);

} // namespace graph_os::graph
