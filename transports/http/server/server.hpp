#pragma once

#include <filesystem>
#include <functional>

#include "actors/runtime/answer.hpp"
#include "actors/runtime/runtime.hpp"
#include "transports/http/server/exchange.hpp"

/// An HTTP/1.1 server with a bound on all that a client can make it hold. It knows nothing of MCP.
namespace graph_os::http {

struct server_limits {
  size_t body_bytes = 16 << 20;

  /// Lowered to what the limit on open files allows.
  size_t connections = 1 << 15;

  /// Connections that have not yet shown a valid token. The oldest makes way for a new one.
  size_t strangers = 2048;

  /// The heads and small bodies of principals' requests: those that have arrived in part, and those
  /// in progress.
  size_t arriving_bytes = 64 << 20;
  size_t in_progress_bytes = 128 << 20;

  /// Unsent events of one stream, and unsent output of all connections.
  size_t stream_backlog_bytes = 8 << 20;
  size_t total_backlog_bytes = 128 << 20;

  /// For a request's head. A body earns a second more for each `slowest_upload` bytes.
  duration arrival = std::chrono::seconds{10};
  size_t slowest_upload = 16 << 10;
  duration write_stall = std::chrono::seconds{30};

  /// Longer than the 60 s after which load balancers drop an idle connection themselves.
  duration idle = std::chrono::seconds{120};
  duration silence = std::chrono::seconds{15};
};

struct server_options {
  std::string host;
  uint16_t port = 0;

  /// PEM files, read again when they change. Empty for plain HTTP.
  std::filesystem::path certificate;
  std::filesystem::path key;
  server_limits limits;
};

/// What a server asks of its owner. Both run on the event loop.
class request_handler {
public:
  virtual ~request_handler() = default;
  virtual void handle(const exchange_ptr& request) = 0;

  /// Whose this Authorization header is, if it is known to be valid; otherwise empty. Other clients
  /// share a small allowance for the bodies that they upload.
  virtual std::string principal_of(std::string_view authorization) const = 0;
};

/// Destroying it closes every connection. It must not outlive the runtime.
class server {
public:
  virtual ~server() = default;

  virtual uint16_t port() const = 0;

  /// Stops accepting and closes idle connections; the others close after their response. Answers
  /// once no request is in flight, or after `grace`.
  virtual void drain(duration grace, answer<void> drained) = 0;

  /// Ends the streams that have no end of their own.
  virtual void end_standing_streams() = 0;
};

expected<std::unique_ptr<server>> start_server(runtime& system, const server_options& options,
                                               std::shared_ptr<request_handler> handler);

} // namespace graph_os::http
