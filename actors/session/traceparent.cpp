#include "actors/session/traceparent.hpp"

#include <algorithm>

namespace graph_os::serving {

std::optional<traceparent> traceparent::parse(std::string_view text) {
  constexpr std::string_view shape = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
  auto fits = [](char c, char wanted) {
    return wanted == '-' ? c == '-' : (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  };
  if (!std::ranges::equal(text.substr(0, shape.size()), shape, fits) || text.starts_with("ff"))
    return std::nullopt;
  // Only a later version may have more fields.
  if (text.size() > shape.size() && (text.starts_with("00") || text[shape.size()] != '-'))
    return std::nullopt;
  span_context named{std::string{text.substr(3, 32)}, std::string{text.substr(36, 16)}};
  auto is_zero = [](const std::string& id) { return id.find_first_not_of('0') == id.npos; };
  if (is_zero(named.trace_id) || is_zero(named.span_id))
    return std::nullopt;
  constexpr std::string_view odd_digits = "13579bdf";
  return traceparent{std::move(named), odd_digits.contains(text[shape.size() - 1])};
}

std::string traceparent::to_string() const {
  return fmt::format("00-{}-{}-{}", context.trace_id, context.span_id, sampled ? "01" : "00");
}

} // namespace graph_os::serving
