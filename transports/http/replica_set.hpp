#pragma once

#include "actors/interfaces/movable_session.hpp"
#include "transports/http/envelope.hpp"
#include "transports/http/routing/route.hpp"
#include "transports/http/server/server.hpp"

namespace graph_os::http {

/// What the channels ask of the replicas that share an engine. The embedded set-up has none of
/// this. For any thread.
class replica_set {
public:
  virtual ~replica_set() = default;

  /// Puts the check of forwarded requests in front of `router`.
  virtual std::shared_ptr<request_handler> guard(std::shared_ptr<request_handler> router) = 0;

  /// Makes this replica known to the others. It blocks, and an error names the setting.
  virtual expected<void> join(uint16_t port) = 0;

  /// Turns the others away and then gives up this replica's sessions, for them to adopt.
  virtual void leave(answer<void> left) = 0;

  /// An id that says, with no query, whether it is this principal's on this channel.
  virtual std::string session_id(const principal& owner, std::string_view channel) = 0;

  /// A session of the official channel, whose record is kept until `close`.
  virtual session_actor open(const std::string& id, const principal& owner) = 0;

  /// Carries on a session that `seek_session` has adopted.
  virtual std::optional<resumed_session> resume(const std::string& id, stored_session stored,
                                                caller_ptr owner) = 0;

  virtual void close(const std::string& id, answer<void> closed) = 0;

  /// `moved` gets the id of each session that was adopted while this replica was taken for dead.
  virtual void on_moved(std::function<void(std::string)> moved) = 0;

  /// For a session that is not in this replica's table. Either the request is answered, by the
  /// session's home or with a refusal, and `here` is dropped; or `here` gets the record of a
  /// session that has just been adopted, or nothing when there is none to adopt.
  virtual void seek_session(request asked, std::string_view id, std::string_view channel,
                            posted body, answer<std::optional<stored_session>> here) = 0;

  /// The same for a retry of 2026-07-28, which belongs to the replica that made its `requestState`.
  virtual void seek_call(request asked, rpc::message retry, callback<> here) = 0;
};

} // namespace graph_os::http
