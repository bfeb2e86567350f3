#pragma once

#include "actors/interfaces/connection.hpp"

/// What passes between the fleet's supervisor and the actor of one entry.
namespace graph_os {

/// One of the connections that the whole fleet may have. Dropping it gives it back.
struct seat {
  static constexpr instant in_use = instant::max();
  static constexpr instant leaving = instant::min();

  /// Written by its holder. The supervisor looks only when seats run out, which spares every call
  /// two messages.
  std::atomic<instant> idle_since = in_use;

  /// Says that the child has started, so that the next one may.
  std::function<void()> started;
};

using seat_ptr = std::shared_ptr<seat>;

struct seat_request {
  /// Whether a caller is waiting, who goes before first listings.
  bool urgent = false;

  /// Asks for the seat back.
  std::function<void()> reclaim;

  /// Null when all seats are in use.
  answer<seat_ptr> reply;
};

/// What is known of an entry's child. It outlives a restart of the entry's actor.
struct child_view {
  listing_ptr listing;
  std::optional<mcp::revision> revision;

  /// The `launch_key` of the entry that those two came from.
  std::string key;

  // As in `fleet_member`.
  bool starting = false;
  std::string problem;
  uint64_t resources_changed = 0;

  bool operator==(const child_view&) const = default;
};

/// What an entry's actor is started with.
struct server_setup {
  /// The supervisor publishes the entry anew on a reload.
  published<config::child_entry> entry;
  published<child_view> view;

  /// Whether children are stopped after `idle_timeout`, as in a network service.
  bool stop_when_idle = false;

  std::function<void(seat_request)> request_seat;
  std::function<connection_actor(connection_setup)> start_connection;
  std::function<breaker_actor(circuit_limits)> start_breaker;
};

} // namespace graph_os
