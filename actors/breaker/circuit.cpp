#include "actors/breaker/circuit.hpp"

#include <utility>

namespace graph_os {

verdict circuit::admit(instant now) {
  if (closed())
    return {};
  if (now < open_until_)
    return {.admitted = false, .retry_after = open_until_ - now};
  bool first = !std::exchange(trying_, true);
  return {.admitted = first, .trial = first};
}

void circuit::record(call_ended end, instant now) {
  if (end.trial || end.health == health::answered)
    trying_ = false;
  if (end.health == health::answered) {
    failures_ = 0;
  } else if (end.health == health::failed && (closed() || end.trial)) {
    // Calls from before the circuit opened do not prolong the cooldown.
    ++failures_;
    open_until_ = now + limits_.cooldown;
  }
}

std::string_view circuit::state(instant now) const {
  return closed() ? "closed" : now < open_until_ ? "open" : "half_open";
}

} // namespace graph_os
