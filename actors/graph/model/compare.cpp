#include <algorithm>
#include <array>
#include <cmath>

#include "actors/graph/model/budget.hpp"
#include "actors/graph/model/value.hpp"

namespace graph_os::graph {
namespace {

/// A long double holds every 64-bit integer exactly; a double does not.
long double exactly(const value& number) {
  return number.is(kind::integer) ? static_cast<long double>(number.as_integer())
                                  : number.as_number();
}

std::weak_ordering order_numbers(const value& a, const value& b) {
  const long double x = exactly(a);
  const long double y = exactly(b);
  if (std::isnan(x) || std::isnan(y))
    return std::isnan(x) <=> std::isnan(y);
  return (x > y) <=> (y > x);
}

std::weak_ordering order_maps(const map& a, const map& b) {
  return std::lexicographical_compare_three_way(
      a.begin(), a.end(), b.begin(), b.end(), [](const auto& x, const auto& y) {
        return x.first == y.first ? order(x.second, y.second)
                                  : std::weak_ordering{x.first <=> y.first};
      });
}

/// One unequal pair settles it, even after an unknown one.
template <class Items, class Equals>
std::optional<bool> all_equal(const Items& a, const Items& b, Equals pair_equals) {
  if (a.size() != b.size())
    return false;
  std::optional<bool> result = true;
  for (auto x = a.begin(), y = b.begin(); x != a.end(); ++x, ++y) {
    const std::optional<bool> same = pair_equals(*x, *y);
    if (same == false)
      return false;
    if (!same)
      result.reset();
  }
  return result;
}

std::optional<std::partial_ordering> compare_lists(const list& a, const list& b) {
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    if (const auto result = compare(a[i], b[i]); result != std::partial_ordering::equivalent)
      return result;
  return a.size() <=> b.size();
}

size_t mixed(size_t earlier, size_t next) {
  const std::array both{earlier, next};
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(both.data()), sizeof both});
}

size_t number_hash(const value& number) {
  const long double exact = exactly(number);
  if (exact >= INT64_MIN && exact <= INT64_MAX && static_cast<int64_t>(exact) == exact)
    return static_cast<int64_t>(exact);
  return std::isnan(exact) ? INT64_MAX : std::hash<double>{}(number.as_number());
}

size_t content_hash(const value& one) {
  switch (one.type()) {
    case kind::map: {
      size_t hash = 0;
      for (const auto& [key, entry] : one.as_map())
        hash = mixed(mixed(hash, std::hash<std::string>{}(key)), alike{}(entry));
      return hash;
    }
    case kind::node:
      return static_cast<size_t>(one.as_node());
    case kind::edge:
      return one.as_edge().key;
    case kind::list:
      return alike{}(one.as_list());
    case kind::path:
      return alike{}(one.as_path());
    case kind::string:
      return std::hash<std::string>{}(one.as_string());
    case kind::integer:
    case kind::real:
      return number_hash(one);
    default:
      return one.is_true() ? 1 : 0;
  }
}

} // namespace

std::optional<bool> equals(const value& a, const value& b) {
  if (a.is_null() || b.is_null())
    return std::nullopt;
  if (a.is_number() && b.is_number())
    return exactly(a) == exactly(b);
  if (a.type() != b.type())
    return false;
  if (a.is(kind::list))
    return all_equal(a.as_list(), b.as_list(), equals);
  if (a.is(kind::map))
    return all_equal(a.as_map(), b.as_map(), [](const auto& x, const auto& y) {
      return x.first == y.first ? equals(x.second, y.second) : false;
    });
  return order(a, b) == 0;
}

std::optional<std::partial_ordering> compare(const value& a, const value& b) {
  if (a.is_number() && b.is_number())
    return exactly(a) <=> exactly(b);
  if (a.type() != b.type())
    return std::nullopt;
  if (a.is(kind::list))
    return compare_lists(a.as_list(), b.as_list());
  if (a.is(kind::string) || a.is(kind::boolean))
    return order(a, b);
  return std::nullopt;
}

std::weak_ordering order(const list& a, const list& b) {
  budget::check_time();
  return std::lexicographical_compare_three_way(
      a.begin(), a.end(), b.begin(), b.end(),
      [](const value& x, const value& y) { return order(x, y); });
}

std::weak_ordering order(const value& a, const value& b) {
  if (a.is_number() && b.is_number())
    return order_numbers(a, b);
  if (a.type() != b.type())
    return a.type() <=> b.type();
  switch (a.type()) {
    case kind::map:
      return order_maps(a.as_map(), b.as_map());
    case kind::node:
      return a.as_node() <=> b.as_node();
    case kind::edge:
      return a.as_edge().key <=> b.as_edge().key;
    case kind::list:
      return order(a.as_list(), b.as_list());
    case kind::path:
      return order(a.as_path(), b.as_path());
    case kind::string:
      return a.as_string() <=> b.as_string();
    case kind::boolean:
      return a.as_boolean() <=> b.as_boolean();
    default:
      return std::weak_ordering::equivalent;
  }
}

size_t alike::operator()(const list& items) const {
  budget::check_time();
  size_t hash = items.size();
  for (const value& item : items)
    hash = mixed(hash, (*this)(item));
  return hash;
}

// The kind counts, or rows that differ only in where they have null, false or 0 would collide.
size_t alike::operator()(const value& one) const {
  const auto kind_of_equals = one.is_number() ? kind::integer : one.type();
  return mixed(static_cast<size_t>(kind_of_equals), content_hash(one));
}

} // namespace graph_os::graph
