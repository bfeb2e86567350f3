#include "transports/http/routing/fields.hpp"

#include "config/base/text.hpp"
#include "transports/http/server/exchange.hpp"

namespace graph_os::http {
namespace {

std::string_view without_parameters(std::string_view media_type) {
  return trim(media_type.substr(0, media_type.find(';')));
}

bool has_zero_quality(std::string_view range) {
  auto at = range.find("q=");
  return at != std::string_view::npos &&
         without_parameters(range.substr(at + 2)).find_first_not_of("0.") == std::string_view::npos;
}

/// 0 when `range` does not cover `type`; otherwise more, the closer it names it.
int closeness(std::string_view range, std::string_view type) {
  if (same_name(range, type))
    return 3;
  auto kind = type.substr(0, type.find('/') + 1);
  if (range.ends_with("/*") && same_name(range.substr(0, range.size() - 1), kind))
    return 2;
  return range == "*/*" ? 1 : 0;
}

} // namespace

bool is_json(std::string_view content_type) {
  return same_name(without_parameters(content_type), json_type);
}

bool accepts(std::string_view accept, std::string_view type) {
  if (accept.empty() || accept == "application/json, text/event-stream")
    return accept.empty() || accept.contains(type);
  int closest = 0;
  bool admitted = false;
  for (auto range : split(accept, ",")) {
    if (int close = closeness(without_parameters(range), type); close > closest) {
      closest = close;
      admitted = !has_zero_quality(range);
    }
  }
  return admitted;
}

std::string_view bearer_token(std::string_view authorization) {
  return same_name(authorization.substr(0, 7), "Bearer ") ? trim(authorization.substr(7)) : "";
}

} // namespace graph_os::http
