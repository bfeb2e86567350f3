#include "actors/graph/operations/algorithms.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "actors/graph/model/budget.hpp"

namespace graph_os::graph {

std::vector<double> page_rank(size_t nodes, const std::vector<arc>& arcs) {
  constexpr double damping = 0.85;
  constexpr double tolerance = 1e-9;
  const auto count = static_cast<double>(nodes);
  std::vector<double> ways_out(nodes);
  for (const auto& [from, to] : arcs)
    ++ways_out[from];
  std::vector<double> rank(nodes, 1 / count);
  // Each round shrinks the change by the damping factor at least, so this ends within 140 rounds.
  for (double change = 1; change > tolerance;) {
    budget::check_time();
    std::vector<double> next(nodes);
    for (const auto& [from, to] : arcs)
      next[to] += damping * rank[from] / ways_out[from];
    const double spread = (1 - std::accumulate(next.begin(), next.end(), 0.0)) / count;
    change = 0;
    for (size_t i = 0; i < nodes; ++i)
      change += std::abs(next[i] + spread - std::exchange(rank[i], next[i] + spread));
  }
  return rank;
}

std::vector<uint32_t> weak_components(size_t nodes, const std::vector<arc>& arcs) {
  std::vector<uint32_t> parent(nodes);
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](uint32_t at) {
    while (parent[at] != at)
      at = parent[at] = parent[parent[at]];
    return at;
  };
  for (const auto& [from, to] : arcs) {
    const uint32_t a = root(from);
    const uint32_t b = root(to);
    parent[std::max(a, b)] = std::min(a, b);
  }
  for (uint32_t i = 0; i < nodes; ++i)
    parent[i] = root(i);
  return parent;
}

} // namespace graph_os::graph
