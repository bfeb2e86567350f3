#pragma once

#include "actors/fleet/capacity.hpp"
#include "actors/interfaces/server.hpp"
#include "actors/runtime/actor_state.hpp"

namespace graph_os::fleet {

/// The part of the supervisor that hands out seats, as `capacity` decides.
class seating {
public:
  seating(actor_core& owner, capacity limits) : owner_{owner}, capacity_{std::move(limits)} {}

  void request(seat_request request);

private:
  struct booking {
    seat_request request;
    std::weak_ptr<seat> granted;
    timer slow_start;
  };

  void decide();
  void grant(capacity::seat_id id);

  actor_core& owner_;
  capacity capacity_;
  std::map<capacity::seat_id, booking> bookings_;
  capacity::seat_id last_id_ = 0;
};

} // namespace graph_os::fleet
