#include "actors/graph/store/read_ahead.hpp"

#include <fmt/format.h>
#include <algorithm>

namespace graph_os::graph {

std::string sql_array(std::span<const int64_t> keys) {
  return fmt::format("{{{}}}", fmt::join(keys, ","));
}

std::span<const int64_t> read_ahead::starting_at(int64_t key) {
  constexpr size_t widest = 128;
  for (auto innermost = windows_.rbegin(); innermost != windows_.rend(); ++innermost) {
    window& scan = **innermost;
    const std::span<const int64_t> rest{std::find(scan.keys.begin(), scan.keys.end(), key),
                                        scan.keys.end()};
    if (rest.size() > 1) {
      const size_t width = std::min(scan.width_, rest.size());
      scan.width_ = std::min(2 * scan.width_, widest);
      return rest.first(width);
    }
  }
  return {};
}

} // namespace graph_os::graph
