#pragma once

#include <atomic>

#include "transports/http/console/console.hpp"

namespace graph_os::console {

/// Why a request is not answered.
struct problem {
  int status;
  std::string message;
};

/// The body of a 200, or a problem.
using reply = std::expected<std::string, problem>;

inline std::unexpected<problem> trouble(int status, std::string message) {
  return std::unexpected{problem{status, std::move(message)}};
}

/// Runs requests that read files or wait for a provider off the loop. Past `most` at once they get
/// 503, so that they cannot take the threads that calls need.
class lane {
public:
  /// Gets the request and its JSON body. The reply is JSON unless the route says otherwise.
  using work = std::function<reply(const http::request&, std::string_view)>;

  lane(runtime& system, size_t most) : system_{system}, most_{most} {}

  /// A route for callers who have every scope of `needed`.
  http::route route(std::string_view method, std::string path, std::vector<scope> needed, work run,
                    std::string_view type = http::json_type) const;

private:
  runtime& system_;
  size_t most_;
  std::shared_ptr<std::atomic<size_t>> running_ = std::make_shared<std::atomic<size_t>>(0);
};

http::route_list page_routes();
http::route_list audit_routes(const sources& from);
http::route_list fleet_routes(const sources& from);

} // namespace graph_os::console
