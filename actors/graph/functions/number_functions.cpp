#include <charconv>
#include <cmath>
#include <numbers>
#include <random>

#include "actors/graph/functions/functions.hpp"
#include "actors/graph/functions/operators.hpp"
#include "config/base/text.hpp"

namespace graph_os::graph {
namespace {

template <class T>
std::optional<T> read_number(std::string_view text) {
  text = trim(text);
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  T number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

value to_float(const arguments& in) {
  if (!in[0].is(kind::string))
    return in[0].as_number();
  const auto number = read_number<double>(in[0].as_string());
  return number ? value{*number} : value{};
}

value to_integer(const arguments& in) {
  if (in[0].is(kind::integer))
    return in[0];
  if (in[0].is(kind::boolean))
    return int64_t{in[0].as_boolean()};
  if (in[0].is(kind::string))
    if (const auto exact = read_number<int64_t>(in[0].as_string()))
      return *exact;
  const value real = to_float(in);
  if (real.is_null() || std::isnan(real.as_number()))
    return {};
  if (std::abs(real.as_number()) >= 0x1p63)
    refuse(fault::arithmetic, "IntegerOverflow", "{} does not fit an integer", to_text(real));
  return static_cast<int64_t>(real.as_number());
}

/// Halves go up without a precision and away from zero with one, as they do in Neo4j.
value rounded(const arguments& in) {
  const double number = in[0].as_number();
  const double below = std::floor(number);
  if (in.size() == 1)
    return number - below < 0.5 ? below : below + 1;
  const double scale = std::pow(10.0, static_cast<double>(in[1].as_integer()));
  return std::isfinite(number * scale) ? std::round(number * scale) / scale : number;
}

value sign_of(const arguments& in) {
  return int64_t{in[0].as_number() > 0} - int64_t{in[0].as_number() < 0};
}

value random_fraction(const arguments&) {
  thread_local std::mt19937_64 source{std::random_device{}()};
  return std::uniform_real_distribution{}(source);
}

value milliseconds_now(const arguments&) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return int64_t{std::chrono::duration_cast<std::chrono::milliseconds>(now).count()};
}

template <double (*Function)(double)>
value of_number(const arguments& in) {
  return Function(in[0].as_number());
}

} // namespace

std::span<const function> number_functions() {
  using in = const arguments&;
  using std::numbers::pi;
  static const function all[] = {
      {"tointeger", 1, 1, to_integer},
      {"tofloat", 1, 1, to_float},
      {"abs", 1, 1, [](in a) { return std::signbit(a[0].as_number()) ? negated(a[0]) : a[0]; }},
      {"sign", 1, 1, sign_of},
      {"round", 1, 2, rounded},
      {"ceil", 1, 1, of_number<::ceil>},
      {"floor", 1, 1, of_number<::floor>},
      {"sqrt", 1, 1, of_number<::sqrt>},
      {"exp", 1, 1, of_number<::exp>},
      {"log", 1, 1, of_number<::log>},
      {"log10", 1, 1, of_number<::log10>},
      {"sin", 1, 1, of_number<::sin>},
      {"cos", 1, 1, of_number<::cos>},
      {"tan", 1, 1, of_number<::tan>},
      {"asin", 1, 1, of_number<::asin>},
      {"acos", 1, 1, of_number<::acos>},
      {"atan", 1, 1, of_number<::atan>},
      {"atan2", 2, 2, [](in a) -> value { return std::atan2(a[0].as_number(), a[1].as_number()); }},
      {"degrees", 1, 1, [](in a) -> value { return a[0].as_number() * 180 / pi; }},
      {"radians", 1, 1, [](in a) -> value { return a[0].as_number() * pi / 180; }},
      {"isnan", 1, 1, [](in a) -> value { return std::isnan(a[0].as_number()); }},
      {"pi", 0, 0, [](in) -> value { return pi; }},
      {"e", 0, 0, [](in) -> value { return std::numbers::e; }},
      {"rand", 0, 0, random_fraction},
      {"timestamp", 0, 0, milliseconds_now},
  };
  return all;
}

} // namespace graph_os::graph
