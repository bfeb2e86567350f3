#pragma once

#include <functional>
#include <memory>

#include "config/base/error.hpp"
#include "config/base/time.hpp"
#include "config/settings/environment.hpp"

namespace graph_os::login {

/// Receives the browser's redirect, on loopback.
class redirect_listener {
public:
  /// Port 0 takes any that is free.
  static expected<redirect_listener> open(uint16_t port);

  std::string uri() const;

  /// The query of the first request for `at`, which is `uri()` or below it, that is `awaited`.
  /// Others are refused, and do not end the wait.
  expected<config::string_map> wait(std::string_view at,
                                    const std::function<bool(const config::string_map&)>& awaited,
                                    duration patience);

private:
  struct server;
  std::shared_ptr<server> server_;
};

} // namespace graph_os::login
