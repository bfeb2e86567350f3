#include "transports/http/routing/route.hpp"

#include "actors/protocol/message.hpp"

namespace graph_os::http {

route_list joined(std::initializer_list<route_list> lists) {
  route_list all;
  for (const auto& list : lists)
    all.insert(all.end(), list.begin(), list.end());
  return all;
}

void refuse(exchange& http, int status, std::string_view message) {
  if (status == 429 || status == 503)
    http.add_header("Retry-After", "1");
  auto code = status >= 500 ? rpc::internal_error : rpc::invalid_request;
  http.respond(status, rpc::response("", rpc::make_failure(code, message)));
}

bool require_scope(const request& asked, scope needed) {
  if (asked.caller->scopes.has(needed))
    return true;
  asked.http->add_header(
      "WWW-Authenticate",
      fmt::format(R"(Bearer error="insufficient_scope", scope="{}")", to_string(needed)));
  refuse(*asked.http, 403, fmt::format("this needs a token with the scope {}", to_string(needed)));
  return false;
}

} // namespace graph_os::http
