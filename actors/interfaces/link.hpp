#pragma once

#include <functional>
#include <variant>

#include "actors/protocol/headers.hpp"
#include "actors/protocol/revision.hpp"
#include "actors/runtime/answer.hpp"
#include "config/catalog_file/launch.hpp"

/// What carries messages between one child-connection actor and its child: a pipe or HTTP. A link
/// moves text and knows no MCP beyond its transport; the actor checks, masks and times everything.
namespace graph_os::upstream {

/// The JSON-RPC id of a request of ours. They count from 1, so 0 stands for none.
using request_id = uint64_t;

/// One JSON-RPC message for the child.
struct outgoing {
  /// One line, without its line break.
  std::string text;

  /// 0 for a notification, and for a response to the child's own request.
  request_id request = 0;

  /// A literal; empty for a response.
  std::string_view method;

  /// Unset for `initialize`, which negotiates it.
  std::optional<mcp::revision> revision;

  /// Mcp-Name and the Mcp-Param headers, already encoded. Only for a remote child of 2026-07-28.
  mcp::header_list headers;
};

/// A text that should be a message; it has not been checked. An error response in the body of an
/// HTTP 4xx is one too, and may lack its id.
struct received {
  /// Best with `wire::check_padding` spare capacity.
  std::string text;

  /// The request whose response stream carried it, if any.
  request_id request = 0;
};

/// A message was over the limit and has been dropped.
struct oversized {
  /// The request that it answered, if that is known.
  request_id request = 0;
};

/// A request will get no response. Ignored when it has had one, so a link may report this for
/// every response stream that ends.
struct request_failed {
  request_id request = 0;

  /// Fit for any caller to read: no URL, path or secret.
  std::string cause;

  /// 0 when there was none.
  int http_status = 0;

  /// False only when the child certainly did not act on it.
  bool may_have_run = true;

  /// The child has forgotten the session. The actor opens a new link and sends the request again.
  bool session_expired = false;
};

/// A line that the child wrote to stderr, not yet masked.
struct stderr_line {
  std::string text;
};

/// A credential that the link obtained itself, such as an access token, to be masked from now on.
struct secret_used {
  std::string value;
};

/// The link has ended by itself. Nothing follows.
struct closed {
  /// Fit for any caller to read, such as "the child exited with status 1".
  std::string cause;
};

using event = std::variant<received, oversized, request_failed, stderr_line, secret_used, closed>;

/// Takes events in order, from any thread. Each call is one message to the actor, so pass together
/// what is there at once.
using listener = std::function<void(std::vector<event>)>;

/// One process or one upstream session. Its members are called in the actor's turn and never
/// block. Destroying it is `close` with nobody waiting.
class link {
public:
  virtual ~link() = default;

  /// Called once, before anything is sent.
  virtual void start(listener events) = 0;

  /// May hold the message back until `flush`. A request that cannot be sent gets `request_failed`.
  virtual void send(outgoing message) = 0;

  /// Called after each run of `send`s.
  virtual void flush() {}

  /// Nobody waits for this request any more: closes its response stream, if it has one. The actor
  /// has sent `notifications/cancelled` where the revision and the transport ask for it.
  virtual void abandon(request_id /*request*/) {}

  /// Called once for each call of the listener, when the actor has got to it.
  virtual void taken() {}

  /// Asks for no more events for now, or for more again, while the actor works off a backlog.
  virtual void pause(bool /*paused*/) {}

  /// Ends the child's processes or its session, and answers within 3 s.
  virtual void close(answer<void> ended) = 0;
};

/// What a link is opened from.
struct link_target {
  std::shared_ptr<const config::child_entry> entry;
  config::launch launch;

  /// Messages past this size are `oversized`.
  size_t max_message_bytes = 0;
};

/// Runs off the loop and may block. The error is fit for any caller to read.
using opener = std::function<expected<std::unique_ptr<link>>(const link_target&)>;

} // namespace graph_os::upstream
