#pragma once

#include <list>
#include <mutex>

#include "actors/runtime/allowance.hpp"
#include "transports/http/server/server.hpp"

namespace graph_os::http {

class peer;

/// What the connections of one server share. For any thread.
class hub : public std::enable_shared_from_this<hub> {
public:
  /// Where a connection is listed.
  struct seat {
    std::list<peer*>* list = nullptr;
    std::list<peer*>::iterator position;
  };

  hub(runtime& in, const server_limits& bounds, std::weak_ptr<request_handler> owner);

  runtime& system;
  const server_limits limits;
  const std::weak_ptr<request_handler> handler;

  /// For the bodies of callers whose token is known, for those of all others, and for output.
  allowance known_bodies;
  allowance unknown_bodies;
  allowance backlog;
  const allowance::share strangers_backlog = backlog.share_for();

  /// As in `server_limits`, for the connections that a principal has vouched for.
  allowance connections;
  allowance arriving;
  allowance in_progress;

  std::atomic<bool> draining = false;

  /// Once set, the runtime may be gone.
  std::atomic<bool> stopped = false;

  /// Seats a new connection as a stranger. False when every seat is a valid caller's.
  bool admit(peer& newcomer);
  void promote(peer& stranger);
  void dismiss(peer& leaving);

  /// Runs `action` in the turn of each connection.
  void visit(void (peer::*action)());

  /// Has the connections that are due checked by `time`. One alarm serves them all, so a request
  /// costs no timer call and an idle server does not wake.
  void sweep_by(instant time);

  void request_began() { ++in_flight_; }
  void request_ended();

  /// Answers once no request is in flight, or after `grace`.
  void await_quiet(duration grace, answer<void> quiet);

private:
  std::vector<std::shared_ptr<peer>> due_at(instant now);
  void sweep();
  void tell_quiet();

  std::mutex mutex_;
  std::list<peer*> strangers_;
  std::list<peer*> members_;
  std::atomic<instant> next_sweep_ = instant::max();
  runtime::alarm alarm_;
  std::atomic<size_t> in_flight_ = 0;
  answer<void> quiet_;
  runtime::alarm grace_over_;
};

} // namespace graph_os::http
