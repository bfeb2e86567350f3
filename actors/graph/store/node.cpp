#include "actors/graph/store/node.hpp"

namespace graph_os::graph {

value merged(const value& properties, const map& updates) {
  map result = properties.as_map();
  for (const auto& [key, update] : updates) {
    if (update.is_null())
      result.erase(key);
    else
      result.insert_or_assign(key, update);
  }
  return value(std::move(result));
}

} // namespace graph_os::graph
