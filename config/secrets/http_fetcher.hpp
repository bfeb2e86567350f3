#pragma once

#include <string>
#include <string_view>

#include "config/base/error.hpp"
#include "config/base/time.hpp"
#include "config/settings/environment.hpp"

namespace graph_os::config {

struct fetch_request {
  std::string method = "GET";
  std::string url;
  string_map headers;
  std::string body;
  duration timeout = std::chrono::seconds{10};
  size_t max_bytes = 1 << 20;
};

struct fetch_response {
  int status = 0;

  /// Names are in lower case. The values of a repeated header are joined by ", ".
  string_map headers;
  std::string body;
};

/// One small HTTP exchange with a provider, a vault or a model.
class http_fetcher {
public:
  virtual ~http_fetcher() = default;

  /// Blocks, so never call it on the event loop; any thread may. Every status is a response and
  /// redirects are not followed. An error does not name the endpoint.
  virtual expected<fetch_response> fetch(const fetch_request& request) const = 0;
};

} // namespace graph_os::config
