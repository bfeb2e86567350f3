#include "actors/graph/plan/conditions.hpp"

#include "actors/graph/functions/functions.hpp"
#include "actors/graph/plan/trees.hpp"

namespace graph_os::graph {
namespace {

void split_conjunction(const expression& whole, std::vector<expression>& parts) {
  if (whole.what != op::logical_and) {
    parts.push_back(whole);
    return;
  }
  for (const expression& operand : whole.operands)
    split_conjunction(operand, parts);
}

std::vector<expression> property_conditions(const element_pattern& element, size_t slot) {
  std::vector<expression> tests;
  if (!element.properties)
    return tests;
  for (size_t i = 0; i < element.properties->names.size(); ++i) {
    const expression property{op::property, 0, {variable_at(slot)}, element.properties->names[i]};
    tests.push_back({op::equal, 0, {property, element.properties->operands[i]}});
  }
  return tests;
}

bool is_slot(const expression& candidate, size_t slot) {
  return candidate.what == op::variable && candidate.slot == slot;
}

bool is_call_on(const expression& candidate, std::string_view name, size_t slot) {
  return candidate.what == op::call && candidate.callee->name == name &&
         is_slot(candidate.operands[0], slot);
}

std::optional<seek::by> property_seek(op what, bool property_first) {
  switch (what) {
    case op::equal:
      return seek::by::equal;
    case op::less:
    case op::less_or_equal:
      return property_first ? seek::by::at_most : seek::by::at_least;
    case op::greater:
    case op::greater_or_equal:
      return property_first ? seek::by::at_least : seek::by::at_most;
    case op::in:
      return property_first ? std::optional{seek::by::one_of} : std::nullopt;
    case op::starts_with:
      return property_first ? std::optional{seek::by::prefix} : std::nullopt;
    default:
      return std::nullopt;
  }
}

} // namespace

std::vector<expression> conditions_of(const pattern& shape, size_t& slots) {
  std::vector<expression> all;
  for (const path_pattern& path : shape.paths) {
    for (const node_pattern& node : path.nodes) {
      if (!node.names.empty())
        all.push_back(
            {op::has_labels, 0, {variable_at(node.slot)}, "", node.names, {}, node.any_label});
      for (expression& test : property_conditions(node, node.slot))
        all.push_back(std::move(test));
    }
    for (const edge_pattern& edge : path.edges) {
      const size_t each = edge.variable_length && edge.properties ? slots++ : edge.slot;
      for (expression& test : property_conditions(edge, each)) {
        if (edge.variable_length)
          test = {.what = op::all, .operands = {variable_at(edge.slot), test}, .slot = each};
        all.push_back(std::move(test));
      }
    }
  }
  if (shape.where)
    split_conjunction(*shape.where, all);
  return all;
}

std::optional<seek> seek_for(const expression& condition, size_t slot, const readiness& ready) {
  if (condition.what == op::has_labels && is_slot(condition.operands[0], slot))
    return seek{seek::by::labels,
                condition.flag ? condition.names : std::vector{condition.names[0]}};
  if (condition.what == op::logical_or) {
    seek both{seek::by::either};
    for (const expression& operand : condition.operands) {
      auto side = seek_for(operand, slot, ready);
      if (!side)
        return std::nullopt;
      both.sides.push_back(std::move(*side));
    }
    return both;
  }
  for (const bool first : {true, false}) {
    const auto what = property_seek(condition.what, first);
    if (!what)
      continue;
    const expression& subject = condition.operands[first ? 0 : 1];
    const expression& other = condition.operands[first ? 1 : 0];
    if (subject.what == op::property && is_slot(subject.operands[0], slot) && ready(other))
      return seek{*what, {subject.name}, other};
    if ((is_call_on(subject, "id", slot) || is_call_on(subject, "elementid", slot)) &&
        (what == seek::by::equal || what == seek::by::one_of) && ready(other))
      return seek{what == seek::by::equal ? seek::by::id : seek::by::ids, {}, other};
  }
  return std::nullopt;
}

std::optional<element_test> element_test_for(const expression& condition, size_t edges, size_t path,
                                             const readiness& ready) {
  if ((condition.what != op::all && condition.what != op::none) || !ready(condition.operands[1]))
    return std::nullopt;
  const expression& items = condition.operands[0];
  const bool on_nodes = is_call_on(items, "nodes", path);
  if (!on_nodes && !is_slot(items, edges) && !is_call_on(items, "relationships", path))
    return std::nullopt;
  return element_test{condition.slot, condition.operands[1], on_nodes, condition.what == op::all};
}

} // namespace graph_os::graph
