#include "actors/fleet/seating.hpp"

namespace graph_os::fleet {
namespace {

// After this a start no longer counts, or a few children that hang would hold up all the others.
constexpr std::chrono::seconds longest_counted_start{3};

} // namespace

void seating::request(seat_request request) {
  capacity_.ask(++last_id_, request.urgent);
  bookings_[last_id_].request = std::move(request);
  decide();
}

void seating::decide() {
  auto idle_since = [this](capacity::seat_id id) {
    auto held = bookings_.at(id).granted.lock();
    return held ? held->idle_since.load() : seat::leaving;
  };
  while (auto next = capacity_.next(idle_since)) {
    switch (next->type) {
      case capacity::decision::kind::grant:
        grant(next->id);
        break;
      case capacity::decision::kind::refuse:
        bookings_.extract(next->id).mapped().request.reply.deliver(nullptr);
        break;
      case capacity::decision::kind::reclaim:
        bookings_.at(next->id).request.reclaim();
    }
  }
}

void seating::grant(capacity::seat_id id) {
  auto started = [this, id] {
    capacity_.started(id);
    if (auto found = bookings_.find(id); found != bookings_.end())
      found->second.slow_start = {};
    decide();
  };
  auto released = owner_.listener<>([this, id] {
    capacity_.release(id);
    bookings_.erase(id);
    decide();
  });
  seat_ptr granted{new seat{.started = owner_.listener<>(started)}, [released](const seat* given) {
                     delete given;
                     released();
                   }};
  auto& booked = bookings_.at(id);
  booked.granted = granted;
  booked.slow_start = owner_.after(longest_counted_start, started);
  booked.request.reply.deliver(std::move(granted));
}

} // namespace graph_os::fleet
