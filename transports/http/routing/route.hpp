#pragma once

#include <functional>

#include "config/base/access.hpp"
#include "transports/http/server/exchange.hpp"

namespace graph_os::http {

/// A request that has passed its route's checks.
struct request {
  exchange_ptr http;

  /// Null on a route that needs no token.
  caller_ptr caller;

  /// What the `*` of the route's path stood for. It lives as long as `http`.
  std::string_view wildcard;
};

/// Who may use a route.
enum class open_to : uint8_t {
  /// Callers with a valid bearer token.
  token,
  /// The same, and in a browser only our own pages.
  token_from_own_pages,
  /// Anyone who names an allowed host.
  anyone,
  /// The same, and in a browser only our own pages.
  own_pages,
  /// Anyone, by any host name, as probes come by address.
  probes,
  /// Callers with a valid bearer token, by any host name.
  scrapers,
};

struct route {
  /// A GET route also answers HEAD.
  std::string_view method;

  /// May hold one `*`, which stands for any text.
  std::string path;
  open_to access = open_to::token;

  /// Runs on the event loop.
  std::function<void(request)> handler;

  /// Knows a bearer token that opens this route alone, to a request that then has no caller.
  std::function<bool(std::string_view)> is_own_token;
};

using route_list = std::vector<route>;

route_list joined(std::initializer_list<route_list> lists);

/// Answers with a JSON-RPC error that has no id: the one shape of every HTTP error of ours.
void refuse(exchange& http, int status, std::string_view message);

/// Answers 403 with a challenge, unless the caller has the scope.
bool require_scope(const request& asked, scope needed);

} // namespace graph_os::http
