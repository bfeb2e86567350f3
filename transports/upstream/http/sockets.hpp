#pragma once

#include <curl/curl.h>
#include <asio/io_context.hpp>
#include <asio/strand.hpp>
#include <unordered_map>

#include "actors/runtime/callback.hpp"

namespace graph_os::upstream::http {

using strand = asio::strand<asio::io_context::executor_type>;

/// Waits on libcurl's sockets with the loop's reactor.
class socket_watcher {
public:
  /// `ready` gets a socket and its CURL_CSELECT flag, on the strand.
  socket_watcher(strand& where, callback<int, int> ready)
      : strand_{where}, ready_{std::move(ready)} {}

  /// A connection that is opened here stays with the reactor between requests.
  int open(const curl_sockaddr& address);
  void close(int socket);

  /// `what` is a CURL_POLL value.
  void want(int socket, int what);

private:
  struct watch;

  void arm(const std::shared_ptr<watch>& watched, int direction);
  void forget(int socket);

  strand& strand_;
  callback<int, int> ready_;
  std::unordered_map<int, std::shared_ptr<watch>> watches_;
};

} // namespace graph_os::upstream::http
