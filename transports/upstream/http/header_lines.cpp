#include "transports/upstream/http/header_lines.hpp"

#include <algorithm>

#include "config/base/text.hpp"

namespace graph_os::upstream::http {

expected<std::string> header_line(std::string_view name, std::string_view value) {
  auto ends_name = [](unsigned char c) { return c <= ' ' || c > '~' || c == ':' || c == ';'; };
  auto is_control = [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; };
  if (name.empty() || std::ranges::any_of(name, ends_name) ||
      std::ranges::any_of(value, is_control))
    return fail("the header {} holds a character that HTTP does not allow", printable(name));
  // To libcurl, "Name:" means that the header is left out, and "Name;" that it is empty.
  if (trim(value).empty())
    return std::string{name} + ";";
  return std::string{name}.append(": ").append(value);
}

expected<std::vector<std::string>> configured_lines(const config::string_map& headers) {
  static const std::vector<std::string> ours{
      "accept",         "accept-encoding",  "connection", "content-length", "content-type",
      "expect",         "last-event-id",    "mcp-method", "mcp-name",       "mcp-protocol-version",
      "mcp-session-id", "transfer-encoding"};
  std::vector<std::string> lines;
  for (const auto& [name, value] : headers) {
    if (matches_any(ours, lower(name)))
      continue;
    auto line = header_line(name, value);
    if (!line)
      return fail(line.error());
    lines.push_back(std::move(*line));
  }
  return lines;
}

} // namespace graph_os::upstream::http
