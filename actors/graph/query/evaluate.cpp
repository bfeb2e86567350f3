#include "actors/graph/query/evaluate.hpp"

#include "actors/graph/functions/functions.hpp"
#include "actors/graph/functions/operators.hpp"
#include "actors/graph/query/match.hpp"

namespace graph_os::graph {
namespace {

list evaluate_all(const std::vector<expression>& operands, frame& at) {
  list results;
  results.reserve(operands.size());
  for (const expression& operand : operands)
    results.push_back(evaluate(operand, at));
  return results;
}

bool has_null(const list& items) {
  return std::any_of(items.begin(), items.end(), [](const value& item) { return item.is_null(); });
}

value evaluate_subscript(const expression& whole, frame& at) {
  const list in = evaluate_all(whole.operands, at);
  if (has_null(in))
    return {};
  if (whole.what == op::slice)
    return slice(in[0].as_list(), in[1].as_integer(), in[2].as_integer());
  if (!in[0].is(kind::list))
    return property_of(at.graph, in[0], in[1].as_string());
  const list& items = in[0].as_list();
  const auto size = static_cast<int64_t>(items.size());
  const int64_t index = in[1].as_integer();
  return index >= size || index < -size ? value{} : items[index < 0 ? index + size : index];
}

map evaluate_entries(const expression& whole, frame& at, map entries) {
  for (size_t i = 0; i < whole.names.size(); ++i)
    entries.insert_or_assign(whole.names[i], evaluate(whole.operands[i], at));
  return entries;
}

value evaluate_map_projection(const expression& whole, frame& at) {
  const value subject = evaluate(whole.operands[0], at);
  if (subject.is_null())
    return {};
  return value(evaluate_entries(whole.operands[1], at,
                                whole.flag ? properties_of(at.graph, subject).as_map() : map{}));
}

value evaluate_labels(const expression& whole, frame& at) {
  const value subject = evaluate(whole.operands[0], at);
  if (subject.is_null())
    return {};
  const auto has = [&](const std::string& name) {
    return subject.is(kind::edge) ? subject.as_edge().type == name
                                  : at.graph.read(subject.as_node())->has_label(name);
  };
  return whole.flag ? std::any_of(whole.names.begin(), whole.names.end(), has)
                    : std::all_of(whole.names.begin(), whole.names.end(), has);
}

/// For a node that was given no id, openCypher says that `n.id` is null and we say that it is the
/// generated id. Either answer to `n.id IS NULL` would be wrong to somebody.
value evaluate_null_test(const expression& tested, frame& at) {
  if (tested.what != op::property || tested.name != "id")
    return evaluate(tested, at).is_null();
  const value subject = evaluate(tested.operands[0], at);
  const value id = property_of(at.graph, subject, "id");
  if (subject.is(kind::node) && id.is(kind::string) &&
      id.as_string().starts_with(generated_id_prefix))
    refuse(fault::unsupported, "Feature",
           "IS NULL on the id of a node whose id was generated is not supported: every node has an "
           "id, and 'id' IN keys(n) tells whether it has a property of that name");
  return id.is_null();
}

value evaluate_logic(const expression& whole, frame& at) {
  const auto left = to_truth(evaluate(whole.operands[0], at));
  if (whole.what == op::logical_not)
    return left ? value{!*left} : value{};
  const bool settles = whole.what == op::logical_or;
  if (whole.what != op::logical_xor && left == settles)
    return settles;
  const auto right = to_truth(evaluate(whole.operands[1], at));
  if (whole.what != op::logical_xor && right == settles)
    return settles;
  if (!left || !right)
    return {};
  return whole.what == op::logical_xor ? *left != *right : !settles;
}

value evaluate_call(const expression& whole, frame& at) {
  const list in = evaluate_all(whole.operands, at);
  if (!whole.callee->takes_null && has_null(in))
    return {};
  try {
    return whole.callee->call({{in}, at.graph});
  } catch (const problem& cause) {
    if (cause.kind != fault::type)
      throw;
    refuse(cause.kind, cause.detail, "{}(): {}", whole.name, cause.what());
  }
}

value evaluate_choice(const expression& whole, frame& at) {
  const value subject = whole.flag ? evaluate(whole.operands[0], at) : value{};
  for (size_t i = whole.flag ? 1 : 0; i + 1 < whole.operands.size(); i += 2)
    if (whole.flag ? equals(subject, evaluate(whole.operands[i], at)) == true
                   : holds(whole.operands[i], at))
      return evaluate(whole.operands[i + 1], at);
  return evaluate(whole.operands.back(), at);
}

value evaluate_quantifier(const expression& whole, const list& items, frame& at) {
  size_t found = 0;
  bool unknown = false;
  // `all` looks for a false item, and the others for true ones.
  const size_t enough = whole.what == op::single ? 2 : 1;
  for (auto item = items.begin(); item != items.end() && found < enough; ++item) {
    at.row[whole.slot] = *item;
    const auto truth = to_truth(evaluate(whole.operands[1], at));
    unknown = unknown || !truth;
    found += truth == (whole.what != op::all) ? 1 : 0;
  }
  if (found == enough)
    return whole.what == op::any;
  if (unknown)
    return {};
  return whole.what == op::single ? found == 1 : whole.what != op::any;
}

value evaluate_iteration(const expression& whole, frame& at) {
  const value items = evaluate(whole.operands[0], at);
  if (items.is_null())
    return {};
  if (whole.what == op::reduce) {
    at.row[whole.slot + 1] = evaluate(whole.operands[1], at);
    for (const value& item : items.as_list()) {
      at.row[whole.slot] = item;
      at.row[whole.slot + 1] = evaluate(whole.operands[2], at);
    }
    return at.row[whole.slot + 1];
  }
  if (whole.what != op::comprehension)
    return evaluate_quantifier(whole, items.as_list(), at);
  list results;
  for (const value& item : items.as_list()) {
    at.row[whole.slot] = item;
    if (holds(whole.operands[1], at))
      results.push_back(evaluate(whole.operands[2], at));
  }
  return value(std::move(results));
}

value evaluate_subquery(const expression& whole, frame& at) {
  const pattern& shape = *whole.subquery;
  size_t count = 0;
  list results;
  charge memory;
  const auto repeated = whole.what == op::pattern_exists ? repeats::may_be_dropped : repeats::count;
  find_matches(*shape.plan, at, repeated, [&] {
    ++count;
    if (shape.result) {
      memory.add(sizeof(value));
      results.push_back(evaluate(*shape.result, at));
    }
    return whole.what != op::pattern_exists;
  });
  if (whole.what == op::pattern_collect)
    return value(std::move(results));
  return whole.what == op::pattern_count ? value{count} : value{count > 0};
}

} // namespace

value evaluate(const expression& whole, frame& at) {
  if (whole.what == op::literal)
    return whole.constant;
  if (whole.what == op::variable)
    return at.row[whole.slot];
  budget::check_time();
  switch (whole.what) {
    case op::property:
      return property_of(at.graph, evaluate(whole.operands[0], at), whole.name);
    case op::subscript:
    case op::slice:
      return evaluate_subscript(whole, at);
    case op::list:
      return value(evaluate_all(whole.operands, at));
    case op::map:
      return value(evaluate_entries(whole, at, {}));
    case op::map_projection:
      return evaluate_map_projection(whole, at);
    case op::has_labels:
      return evaluate_labels(whole, at);
    case op::is_null:
      return evaluate_null_test(whole.operands[0], at);
    case op::negate:
      return negated(evaluate(whole.operands[0], at));
    case op::logical_not:
    case op::logical_and:
    case op::logical_or:
    case op::logical_xor:
      return evaluate_logic(whole, at);
    case op::call:
      return evaluate_call(whole, at);
    case op::choice:
      return evaluate_choice(whole, at);
    default:
      break;
  }
  if (whole.what >= op::comprehension)
    return whole.subquery ? evaluate_subquery(whole, at) : evaluate_iteration(whole, at);
  const value left = evaluate(whole.operands[0], at);
  return apply(whole.what, left, evaluate(whole.operands[1], at));
}

bool holds(const expression& condition, frame& at) {
  return to_truth(evaluate(condition, at)) == true;
}

bool all_hold(const std::vector<expression>& conditions, frame& at) {
  return std::all_of(conditions.begin(), conditions.end(),
                     [&](const expression& condition) { return holds(condition, at); });
}

} // namespace graph_os::graph
