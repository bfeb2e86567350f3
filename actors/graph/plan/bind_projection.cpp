#include <utility>

#include "actors/graph/plan/binder.hpp"
#include "actors/graph/plan/trees.hpp"

namespace graph_os::graph {
namespace {

bool has_aggregate(const expression& whole) {
  return any_part(whole, [](const expression& part) { return part.what == op::aggregate; });
}

bool is_property_chain(const expression& whole) {
  return whole.what == op::variable ||
         (whole.what == op::property && is_property_chain(whole.operands[0]));
}

size_t aggregate_slot(expression call, projection& output, size_t& slots) {
  for (const expression& known : output.aggregates) {
    call.slot = known.slot;
    if (same(call, known))
      return known.slot;
  }
  call.slot = slots++;
  return output.aggregates.emplace_back(std::move(call)).slot;
}

} // namespace

void binder::expand_star(projection& output, bool returns, size_t at) {
  if (scope_.empty() && returns)
    fail(at, "NoVariablesInScope", "RETURN * needs a variable to return");
  std::vector<projection_item> items;
  for (const auto& entry : scope_)
    items.push_back({{.what = op::variable, .at = at, .name = entry.first}, entry.first});
  output.items.insert(output.items.begin(), items.begin(), items.end());
}

binder::scope binder::bind_items(projection& output, bool returns) {
  scope projected;
  for (projection_item& item : output.items) {
    const size_t at = item.source.at;
    bind(item.source);
    const bool plain = item.source.what == op::variable;
    if (!returns && !plain && !item.aliased)
      fail(at, "NoExpressionAlias", "an expression in WITH needs a name: add AS");
    item.aggregates = has_aggregate(item.source);
    item.slot = plain ? item.source.slot : slots_++;
    if (!projected.emplace(item.name, variable{item.slot, sort_of(item.source)}).second)
      fail(at, "ColumnNameConflict", fmt::format("two columns are named {}", quote(item.name)));
  }
  return projected;
}

/// After grouping only the keys and aggregates are left, so `whole` is rewritten to read those.
void binder::regroup(expression& whole, projection& output, bool in_item, bool beside_aggregate) {
  constexpr std::string_view ambiguous = "AmbiguousAggregationExpression";
  if (whole.what == op::aggregate) {
    whole = variable_at(aggregate_slot(std::move(whole), output, slots_));
    return;
  }
  for (const projection_item& item : output.items) {
    if (whole.what == op::variable && whole.slot == item.slot)
      return;
    if (item.aggregates || whole.what == op::literal || !same(whole, item.source))
      continue;
    if (beside_aggregate && !is_property_chain(whole))
      fail(whole.at, ambiguous, "name this grouping key in a WITH before using it by an aggregate");
    whole = variable_at(item.slot);
    return;
  }
  const auto is_input = [&](const auto& entry) { return entry.second.slot == whole.slot; };
  if (whole.what == op::variable &&
      std::any_of(aggregate_scope_->begin(), aggregate_scope_->end(), is_input))
    fail(whole.at, in_item ? ambiguous : "UndefinedVariable",
         fmt::format("after an aggregate or DISTINCT, {} can be used only if it is also projected",
                     quote(whole.name)));
  for (expression& operand : whole.operands)
    regroup(operand, output, in_item, beside_aggregate);
}

void binder::bind_row_count(std::optional<expression>& count) {
  if (!count)
    return;
  const size_t first_own_slot = slots_;
  bind_scalar(*count);
  if (const auto used = slots_read(*count); !used.empty() && *used.begin() < first_own_slot)
    fail(count->at, "NonConstantExpression", "SKIP and LIMIT cannot use a variable");
}

void binder::bind(projection& output, bool returns, size_t at) {
  if (output.star)
    expand_star(output, returns, at);
  const scope input = scope_;
  aggregate_scope_ = &input;
  scope projected = bind_items(output, returns);
  for (projection_item& item : output.items)
    if (item.aggregates)
      regroup(item.source, output, true, true);
  const bool aggregating = !output.aggregates.empty();

  // ORDER BY and WHERE see the new names, and behind them the old.
  for (const auto& [name, known] : projected)
    scope_.insert_or_assign(name, known);
  const auto bind_late = [&](expression& late, bool takes_aggregates) {
    takes_aggregates ? bind(late) : bind_scalar(late);
    if (aggregating || output.distinct)
      regroup(late, output, false, has_aggregate(late));
  };
  for (sort_key& key : output.order)
    bind_late(key.source, aggregating);
  if (output.where)
    bind_late(*output.where, false);
  bind_row_count(output.skip);
  bind_row_count(output.limit);
  aggregate_scope_ = nullptr;
  scope_ = std::move(projected);
}

} // namespace graph_os::graph
