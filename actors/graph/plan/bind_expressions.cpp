#include <utility>

#include "actors/graph/cypher/tokens.hpp"
#include "actors/graph/functions/functions.hpp"
#include "actors/graph/plan/binder.hpp"
#include "actors/graph/plan/trees.hpp"

namespace graph_os::graph {

void binder::bind(expression& whole) {
  budget::check_time();
  if (whole.what == op::variable) {
    const auto known = scope_.find(whole.name);
    if (known == scope_.end())
      fail(whole.at, "UndefinedVariable",
           fmt::format("the variable {} is not defined", quote(whole.name)));
    whole.slot = known->second.slot;
  } else if (whole.what == op::parameter) {
    const auto given = parameters_.find(whole.name);
    if (given == parameters_.end())
      refuse_at(source_, whole.at, fault::argument, "MissingParameter",
                fmt::format("params has no value for {}", quote("$" + whole.name)));
    whole = {.at = whole.at, .constant = given->second};
  } else if (whole.what == op::call) {
    bind_call(whole);
  } else if (whole.subquery) {
    bind_subquery(whole);
  } else if (whole.what >= op::comprehension) {
    bind_iteration(whole);
  } else {
    for (expression& operand : whole.operands)
      bind(operand);
  }
  if (whole.what == op::property) {
    const sort subject = sort_of(whole.operands[0]);
    if (subject == sort::path || subject == sort::list || subject == sort::scalar)
      fail(whole.at, "InvalidArgumentType", "only nodes, relationships and maps have properties");
  }
}

void binder::bind_scalar(expression& whole) {
  const scope* outer = std::exchange(aggregate_scope_, nullptr);
  bind(whole);
  aggregate_scope_ = outer;
}

void binder::bind_call(expression& call) {
  call.callee = find_function(call.name);
  if (call.callee == nullptr)
    fail(call.at, "UnknownFunction",
         fmt::format("the function {} is unknown or not supported", quote(call.name)));
  if (call.operands.size() < call.callee->fewest || call.operands.size() > call.callee->most)
    fail(call.at, "InvalidNumberOfArguments",
         fmt::format("{}() is not supported with {} arguments", call.name, call.operands.size()));
  if (call.callee->aggregates == aggregation::none) {
    if (call.flag)
      fail(call.at, "UnexpectedSyntax", "only an aggregate takes DISTINCT");
    for (expression& operand : call.operands)
      bind(operand);
    return;
  }
  if (in_aggregate_)
    fail(call.at, "NestedAggregation", "an aggregate cannot hold another: use WITH between them");
  if (aggregate_scope_ == nullptr)
    fail(call.at, "InvalidAggregation", "an aggregate cannot stand here: compute it in a WITH");
  call.what = op::aggregate;
  scope outer = std::exchange(scope_, *aggregate_scope_);
  in_aggregate_ = true;
  for (expression& operand : call.operands)
    bind(operand);
  in_aggregate_ = false;
  scope_ = std::move(outer);
  if (is_volatile(call))
    fail(call.at, "NonConstantExpression", "an aggregate cannot hold a random value");
}

void binder::bind_iteration(expression& loop) {
  const size_t outside = loop.what == op::reduce ? 2 : 1;
  for (size_t i = 0; i < outside; ++i)
    bind(loop.operands[i]);
  const scope outer = scope_;
  loop.slot = slots_;
  for (const std::string& name : loop.names)
    declare(name, sort::unknown);
  for (size_t i = outside; i < loop.operands.size(); ++i)
    bind_scalar(loop.operands[i]);
  scope_ = outer;
}

void binder::bind_subquery(expression& holder) {
  // The parser copies the middle of `a < b < c`, and each copy needs slots of its own.
  holder.subquery = std::make_shared<pattern>(*holder.subquery);
  pattern& shape = *holder.subquery;
  const scope outer = scope_;
  const scope* aggregates = std::exchange(aggregate_scope_, nullptr);
  const size_t first_own_slot = slots_;
  bind_match(shape);
  std::set<size_t> used;
  if (shape.result) {
    bind(*shape.result);
    used = slots_read(*shape.result);
  }
  if (shape.where)
    used.merge(slots_read(*shape.where));
  for_each_element(shape, [&](const element_pattern& element) {
    if (holder.flag && !element.variable.empty() && element.slot >= first_own_slot)
      fail(element.at, "UndefinedVariable",
           fmt::format("a pattern in a condition cannot introduce {}: use EXISTS {{ ... }}",
                       quote(element.variable)));
    used.insert(element.slot);
    if (element.properties)
      used.merge(slots_read(*element.properties));
  });
  for (const auto& [name, known] : outer)
    if (used.contains(known.slot))
      holder.operands.push_back(
          {.what = op::variable, .at = holder.at, .name = name, .slot = known.slot});
  scope_ = outer;
  aggregate_scope_ = aggregates;
}

binder::sort binder::sort_of(const expression& bound) const {
  switch (bound.what) {
    case op::variable:
      return scope_.at(bound.name).holds;
    case op::literal:
      if (bound.constant.is(kind::list))
        return sort::list;
      if (bound.constant.is(kind::map))
        return sort::map;
      return bound.constant.is_null() ? sort::unknown : sort::scalar;
    case op::list:
    case op::slice:
    case op::comprehension:
    case op::pattern_collect:
      return sort::list;
    case op::map:
    case op::map_projection:
      return sort::map;
    case op::add:
      return sort_of(bound.operands[0]) == sort::scalar &&
                     sort_of(bound.operands[1]) == sort::scalar
                 ? sort::scalar
                 : sort::unknown;
    default:
      return bound.what >= op::has_labels && bound.what <= op::matches ? sort::scalar
                                                                       : sort::unknown;
  }
}

} // namespace graph_os::graph
