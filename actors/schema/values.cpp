#include "actors/schema/values.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "actors/schema/program.hpp"

namespace graph_os::validation {
namespace {

template <class T>
int order(T a, T b) {
  return static_cast<int>(a > b) - static_cast<int>(a < b);
}

/// Holds every 64-bit integer and every double exactly.
long double exact(const json& number) {
  return number.get<long double>();
}

int compare_text(const std::string& a, const std::string& b, int64_t& budget) {
  budget -= static_cast<int64_t>(std::min(a.size(), b.size()) / 256);
  return a.compare(b);
}

} // namespace

uint8_t types_of(const json& value) {
  switch (value.type()) {
    case json::value_t::string:
      return string_type;
    case json::value_t::boolean:
      return boolean_type;
    case json::value_t::array:
      return array_type;
    case json::value_t::object:
      return object_type;
    case json::value_t::number_integer:
    case json::value_t::number_unsigned:
      return number_type | integer_type;
    case json::value_t::number_float: {
      auto number = value.get<double>();
      return number == std::trunc(number) ? number_type | integer_type : number_type;
    }
    default:
      return null_type;
  }
}

int compare(const json& a, const json& b, int64_t& budget) {
  --budget;
  if (a.is_number() && b.is_number())
    return order(exact(a), exact(b));
  if (a.type() != b.type())
    return order(types_of(a), types_of(b));
  if (a.is_string())
    return compare_text(a.get_ref<const std::string&>(), b.get_ref<const std::string&>(), budget);
  if (!a.is_structured())
    return order(a == true, b == true);
  int result = order(a.size(), b.size());
  for (auto x = a.begin(), y = b.begin(); result == 0 && x != a.end(); ++x, ++y) {
    if (a.is_object())
      result = compare_text(x.key(), y.key(), budget);
    if (result == 0)
      result = compare(*x, *y, budget);
  }
  return result;
}

std::optional<size_t> find_repeat(const json::array_t& items, int64_t& budget) {
  std::array<uint32_t, 64> few{};
  std::vector<uint32_t> many(items.size() > few.size() ? items.size() : 0);
  std::span positions{many.empty() ? few.data() : many.data(), items.size()};
  std::iota(positions.begin(), positions.end(), 0);
  std::sort(positions.begin(), positions.end(),
            [&](uint32_t a, uint32_t b) { return compare(items[a], items[b], budget) < 0; });
  for (size_t i = 1; i < positions.size(); ++i)
    if (compare(items[positions[i - 1]], items[positions[i]], budget) == 0)
      return std::max(positions[i - 1], positions[i]);
  return std::nullopt;
}

bool is_multiple(const json& value, const json& divisor) {
  if ((types_of(divisor) & integer_type) != 0)
    return std::fmod(exact(value), exact(divisor)) == 0;
  // 0.3 and 0.1 have no exact binary form, so their quotient may be off in its last digits.
  auto quotient = value.get<double>() / divisor.get<double>();
  return std::abs(quotient - std::round(quotient)) <= 2 * DBL_EPSILON * std::abs(quotient);
}

size_t count_characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; });
}

std::optional<size_t> weigh(const json& value, size_t max_depth) {
  if (!value.is_structured())
    return 1 + (value.is_string() ? value.get_ref<const std::string&>().size() / 8 : 0);
  if (max_depth == 0)
    return std::nullopt;
  size_t total = 1;
  for (const auto& part : value) {
    auto weight = weigh(part, max_depth - 1);
    if (!weight)
      return std::nullopt;
    total += *weight;
  }
  return total;
}

} // namespace graph_os::validation
