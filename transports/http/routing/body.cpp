#include "transports/http/routing/body.hpp"

#include "transports/http/routing/fields.hpp"

namespace graph_os::http {

std::optional<std::string> take_json_body(exchange& http) {
  auto body = http.take_body();
  auto encoding = http.header("Content-Encoding");
  if (!body.empty() && !(is_json(http.header("Content-Type")) &&
                         (encoding.empty() || same_name(encoding, "identity")))) {
    refuse(http, 415, "the body must be uncompressed JSON, with Content-Type: application/json");
    return std::nullopt;
  }
  // `curl -d @file` sends the byte order mark that an editor has saved.
  if (body.starts_with("\xEF\xBB\xBF"))
    body.erase(0, 3);
  return body;
}

} // namespace graph_os::http
