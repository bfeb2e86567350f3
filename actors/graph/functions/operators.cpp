#include "actors/graph/functions/operators.hpp"

#include <cmath>
#include <cstring>

#include "actors/graph/model/json_text.hpp"

namespace graph_os::graph {
namespace {

value integer_arithmetic(op what, int64_t a, int64_t b) {
  int64_t result = 0;
  bool overflow = false;
  if (what == op::add)
    overflow = __builtin_add_overflow(a, b, &result);
  else if (what == op::subtract)
    overflow = __builtin_sub_overflow(a, b, &result);
  else if (what == op::multiply)
    overflow = __builtin_mul_overflow(a, b, &result);
  else if (b == 0)
    refuse(fault::arithmetic, "DivisionByZero", "division by zero");
  else if (b == -1) // The processor traps on the smallest integer divided by -1.
    overflow = what == op::divide && __builtin_sub_overflow(0, a, &result);
  else
    result = what == op::divide ? a / b : a % b;
  if (overflow)
    refuse(fault::arithmetic, "IntegerOverflow", "the result does not fit a 64-bit integer");
  return result;
}

value arithmetic(op what, const value& left, const value& right) {
  if (what != op::power && left.is(kind::integer) && right.is(kind::integer))
    return integer_arithmetic(what, left.as_integer(), right.as_integer());
  const double a = left.as_number();
  const double b = right.as_number();
  switch (what) {
    case op::add:
      return a + b;
    case op::subtract:
      return a - b;
    case op::multiply:
      return a * b;
    case op::divide:
      return a / b;
    case op::modulo:
      return std::fmod(a, b);
    default:
      return std::pow(a, b);
  }
}

value plus(const value& left, const value& right) {
  if (left.is_number() && right.is_number())
    return arithmetic(op::add, left, right);
  budget::check_size(left.weight() + right.weight());
  if (!left.is(kind::list) && !right.is(kind::list)) {
    if (!left.is(kind::string) && !right.is(kind::string))
      return arithmetic(op::add, left, right);
    return to_text(left) + to_text(right);
  }
  list joined;
  for (const value* side : {&left, &right}) {
    if (side->is(kind::list))
      joined.insert(joined.end(), side->as_list().begin(), side->as_list().end());
    else
      joined.push_back(*side);
  }
  return value(std::move(joined));
}

value inequality(op what, const value& left, const value& right) {
  const auto result = compare(left, right);
  if (!result)
    return {};
  if (*result == 0)
    return what == op::less_or_equal || what == op::greater_or_equal;
  return what == op::less || what == op::less_or_equal ? *result < 0 : *result > 0;
}

value is_in(const value& item, const list& items) {
  value result = false;
  for (const value& candidate : items) {
    const auto same = equals(item, candidate);
    if (same == true)
      return true;
    if (!same)
      result = {};
  }
  return result;
}

value string_test(op what, const value& left, const value& right) {
  if (!left.is(kind::string) || !right.is(kind::string))
    return {};
  const std::string& text = left.as_string();
  const std::string& part = right.as_string();
  if (what == op::contains) // Unlike `find`, `memmem` is linear.
    return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
  if (what == op::matches)
    return matches_whole(text, part);
  return what == op::starts_with ? text.starts_with(part) : text.ends_with(part);
}

value every_other(const list& steps, size_t first) {
  list picked;
  for (size_t i = first; i < steps.size(); i += 2)
    picked.push_back(steps[i]);
  return value(std::move(picked));
}

} // namespace

value nodes_of(const value& path) {
  return every_other(path.as_path(), 0);
}

value relationships_of(const value& path) {
  return every_other(path.as_path(), 1);
}

std::optional<bool> to_truth(const value& item) {
  return item.is_null() ? std::nullopt : std::optional{item.as_boolean()};
}

value apply(op what, const value& left, const value& right) {
  if (what == op::in)
    return right.is_null() ? value{} : is_in(left, right.as_list());
  if (left.is_null() || right.is_null())
    return {};
  switch (what) {
    case op::equal:
    case op::not_equal: {
      const auto same = equals(left, right);
      return same ? value{*same == (what == op::equal)} : value{};
    }
    case op::less:
    case op::less_or_equal:
    case op::greater:
    case op::greater_or_equal:
      return inequality(what, left, right);
    case op::starts_with:
    case op::ends_with:
    case op::contains:
    case op::matches:
      return string_test(what, left, right);
    case op::add:
      return plus(left, right);
    default:
      return arithmetic(what, left, right);
  }
}

value negated(const value& number) {
  return apply(op::multiply, number, int64_t{-1});
}

value slice(const list& items, int64_t from, int64_t to) {
  const auto size = static_cast<int64_t>(items.size());
  const auto clamped = [&](int64_t at) {
    return std::clamp<int64_t>(at < 0 ? at + size : at, 0, size);
  };
  return value(
      list(items.begin() + clamped(from), items.begin() + std::max(clamped(from), clamped(to))));
}

value properties_of(transaction& graph, const value& subject) {
  if (subject.is(kind::node))
    return graph.read(subject.as_node())->properties;
  if (subject.is(kind::edge))
    return graph.properties_of(subject.as_edge());
  if (!subject.is(kind::map))
    refuse(fault::type, "InvalidArgumentType", "{} has no properties", to_string(subject.type()));
  return subject;
}

value property_of(transaction& graph, const value& subject, std::string_view key) {
  if (subject.is_null())
    return {};
  if (subject.is(kind::node))
    return graph.read(subject.as_node())->property(key);
  return properties_of(graph, subject)[key];
}

std::string to_text(const value& item) {
  if (item.is(kind::real))
    return spell(item.as_number());
  return item.is(kind::integer) || item.is(kind::boolean) ? to_json(item) : item.as_string();
}

} // namespace graph_os::graph
