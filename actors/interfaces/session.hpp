#pragma once

#include "actors/interfaces/approvals.hpp"
#include "actors/protocol/headers.hpp"
#include "actors/protocol/outcome.hpp"
#include "actors/runtime/actor.hpp"
#include "config/base/access.hpp"

namespace graph_os {

/// Carries notifications and requests to a client. A transport implements it, for any thread.
class client_stream {
public:
  virtual ~client_stream() = default;
  virtual void send(std::string message) = 0;
};

using stream_ptr = std::shared_ptr<client_stream>;

/// The last word on a request.
struct client_reply {
  /// The JSON-RPC response. Empty when the request was cancelled and gets none.
  std::string text;

  /// The code of an error response, from which HTTP takes its status; otherwise 0.
  int error_code = 0;
};

/// The ways in, as audit records name them.
namespace channel {
inline constexpr std::string_view stdio = "stdio";
inline constexpr std::string_view official = "official";
inline constexpr std::string_view compat = "compat";
inline constexpr std::string_view terminal = "cli";
inline constexpr std::string_view task = "task";
} // namespace channel

/// A request, notification or response that a client sent.
struct from_client {
  rpc::message message;

  /// From this request's token.
  caller_ptr caller;
  std::string_view channel;

  /// For what comes before the response. Null when the client cannot receive that.
  stream_ptr stream;

  /// Only for a request.
  answer<client_reply> reply;

  /// Over HTTP in 2026-07-28, the Mcp-Param headers, which only the tool's schema can judge.
  std::optional<mcp::header_list> param_headers;

  /// The HTTP header of that name.
  std::string traceparent;
};

/// From now on, what belongs to no request goes to `stream`, for `caller`.
struct open_stream {
  stream_ptr stream;
  caller_ptr caller;
};

/// The client has closed this stream, a request's or the session's.
struct stream_closed {
  stream_ptr stream;
};

/// Cancels what is in flight, and answers once that is audited.
struct end_session {
  answer<void> ended;
};

/// How a call of a task's stage ended, unpaged.
struct stage_report {
  mcp::outcome ending;
  std::shared_ptr<const audit_record> record;
};

/// One call of a task's stage. It is refused unless the tool is still the one that was consented
/// to.
struct run_stage {
  caller_ptr caller;
  std::string task_id;
  std::string tool;
  wire::payload arguments;
  graph_os::tier tier = tier::read;
  std::string fingerprint;
  graph_os::consent consent;
  answer<stage_report> reply;
};

/// Serves one client's session, or requests that have none, through the one call path.
using session_actor = actor<from_client, open_stream, stream_closed, end_session, run_stage>;

/// Where transports get their session actors. For any thread.
class session_source {
public:
  virtual ~session_source() = default;

  /// An actor for one client, to which all its messages go, `initialize` first if it sends one.
  /// `id` is a fresh `session_id()`; audit records carry its hash.
  virtual session_actor open(std::string_view id) = 0;

  /// An unguessable, sealed id that names this process.
  virtual std::string session_id() = 0;

  /// The member of the pool that serves this sessionless request. For a retry it is the one that
  /// holds the call.
  virtual const session_actor& stateless(const rpc::message& request) = 0;

  /// The whole pool, for `end_session` when the process drains.
  virtual const std::vector<session_actor>& pool() const = 0;
};

} // namespace graph_os
