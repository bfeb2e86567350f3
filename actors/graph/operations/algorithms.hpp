#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

/// Whole-graph algorithms, on nodes numbered from 0.
namespace graph_os::graph {

using arc = std::pair<uint32_t, uint32_t>;

/// The scores sum to 1. Damping is 0.85, and a node with no way out leads to every node.
std::vector<double> page_rank(size_t nodes, const std::vector<arc>& arcs);

/// For each node, the lowest node that it is connected to, whatever the direction.
std::vector<uint32_t> weak_components(size_t nodes, const std::vector<arc>& arcs);

} // namespace graph_os::graph
