#pragma once

#include "actors/runtime/runtime.hpp"
#include "config/settings/settings.hpp"
#include "transports/http/envelope.hpp"
#include "transports/http/replica_set.hpp"
#include "transports/http/reply.hpp"

namespace graph_os::http {

/// An `initialize` on the official channel. Its response names the new session.
struct begin_session {
  request asked;
  answer_forms forms;
  rpc::message initialize;
};

/// A POST within a session of the official channel. `id` lives as long as the request.
struct post_to_session {
  request asked;
  std::string_view id;
  answer_forms forms;
  posted body;
};

/// The GET stream of a session. It takes the place of an earlier one.
struct listen_to_session {
  request asked;
  std::string_view id;
};

struct delete_session {
  request asked;
  std::string_view id;
};

/// A session of the HTTP+SSE transport, which lasts as long as this stream.
struct begin_sse_session {
  request asked;

  /// Where its client posts, up to the session's id.
  std::string endpoint;
};

/// A POST of the HTTP+SSE transport. What answers it goes down the session's stream.
struct post_to_sse_session {
  request asked;
  std::string id;
  rpc::message message;
};

/// Ends every session and the sessionless pool, and answers once they have audited that.
struct end_sessions {
  answer<void> ended;
};

/// Owns the table of sessions and feeds their actors. When it fails, they end, and their clients
/// get 404 and start new ones.
using transport_actor = actor<begin_session, post_to_session, listen_to_session, delete_session,
                              begin_sse_session, post_to_sse_session, end_sessions>;

transport_actor start_transport(runtime& system, const config::settings& settings,
                                std::shared_ptr<session_source> sessions,
                                std::shared_ptr<replica_set> replicas = nullptr);

/// When a stream that `who` opened must end.
instant token_deadline(const runtime& system, const caller& who);

} // namespace graph_os::http
