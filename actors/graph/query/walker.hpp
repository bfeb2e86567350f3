#pragma once

#include "actors/graph/query/match.hpp"

namespace graph_os::graph {

/// The relationships in the match so far: Cypher uses none twice.
using edge_set = std::unordered_set<int64_t>;

/// Follows one relationship pattern from the node that the row holds.
class walker {
public:
  walker(const expand_step& step, frame& at, edge_set& used) : step_{step}, at_{at}, used_{used} {}

  /// Binds each single relationship.
  bool hops(const continuation& next);

  /// Binds each trail of `min` to `max` relationships. It keeps its own stack, since a trail may be
  /// as long as the graph.
  bool trails(size_t min, size_t max, const continuation& next);

  /// Binds once each node in which some trail ends, searching breadth first.
  bool ends(const continuation& next);

  /// Binds one trail that was found by other means.
  bool offer(const list& trail, const continuation& next);

  /// The relationships that a trail could take from `from`, or with `against` into it.
  list choices(node_key from, bool against = false);

  /// The most relationships in any trail that `trails` has followed.
  size_t deepest() const { return deepest_; }

private:
  bool passes(const edge& candidate, node_key reached);
  bool bind(const list& trail, node_key reached, const continuation& next);

  const expand_step& step_;
  frame& at_;
  edge_set& used_;
  size_t deepest_ = 0;
};

/// Binds the shortest trail, or all of them, between the step's two bound nodes.
bool find_shortest(const shortest_step& search, walker& walk, frame& at, const continuation& next);

} // namespace graph_os::graph
