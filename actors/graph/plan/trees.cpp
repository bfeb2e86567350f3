#include "actors/graph/plan/trees.hpp"

#include "actors/graph/functions/functions.hpp"

namespace graph_os::graph {

bool any_part(const expression& whole, const std::function<bool(const expression&)>& test) {
  budget::check_time();
  return test(whole) || std::any_of(whole.operands.begin(), whole.operands.end(),
                                    [&](const expression& part) { return any_part(part, test); });
}

std::set<size_t> slots_read(const expression& whole) {
  std::set<size_t> slots;
  any_part(whole, [&](const expression& part) {
    if (part.what == op::variable)
      slots.insert(part.slot);
    return false;
  });
  return slots;
}

bool is_volatile(const expression& whole) {
  return any_part(whole, [](const expression& part) {
    return part.callee != nullptr && part.callee->name.starts_with("rand");
  });
}

bool same(const expression& a, const expression& b) {
  budget::check_time();
  return a.what == b.what && a.slot == b.slot && a.callee == b.callee && a.flag == b.flag &&
         a.subquery == b.subquery && a.names == b.names &&
         (a.what != op::property || a.name == b.name) && a.constant.type() == b.constant.type() &&
         order(a.constant, b.constant) == 0 &&
         std::equal(a.operands.begin(), a.operands.end(), b.operands.begin(), b.operands.end(),
                    same);
}

expression variable_at(size_t slot) {
  return {.what = op::variable, .slot = slot};
}

void for_each_element(const pattern& shape,
                      const std::function<void(const element_pattern&)>& each) {
  for (const path_pattern& path : shape.paths) {
    std::for_each(path.nodes.begin(), path.nodes.end(), each);
    std::for_each(path.edges.begin(), path.edges.end(), each);
  }
}

} // namespace graph_os::graph
