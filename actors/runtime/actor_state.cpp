#include "actors/runtime/actor_state.hpp"

namespace graph_os {

timer& timer::operator=(timer&& other) noexcept {
  timer replaced{std::move(*this)};
  owner_ = std::exchange(other.owner_, nullptr);
  key_ = other.key_;
  return *this;
}

timer::~timer() {
  // The action is destroyed outside the map, because it may own other timers.
  if (owner_)
    owner_->deadlines_.extract(key_);
}

actor_core::~actor_core() {
  while (!deadlines_.empty())
    deadlines_.extract(deadlines_.begin());
  if (armed_)
    system().cancel(*armed_);
}

timer actor_core::after(duration delay, callback<> action) {
  runtime::alarm key{now() + delay, ++deadlines_set_};
  deadlines_.emplace(key, std::move(action));
  arm();
  return {this, key};
}

// A wake-up for a deadline that has been called off is left to ring: that is cheaper than moving
// it.
void actor_core::arm() {
  if (deadlines_.empty())
    return;
  auto earliest = deadlines_.begin()->first.first;
  if (armed_ && armed_->first <= earliest)
    return;
  if (armed_)
    system().cancel(*armed_);
  armed_ = system().wake_at(earliest, listener([this] { ring(); }));
}

void actor_core::ring() {
  if (armed_)
    system().cancel(*std::exchange(armed_, std::nullopt));
  for (auto time = now(); !deadlines_.empty() && deadlines_.begin()->first.first <= time;)
    deadlines_.extract(deadlines_.begin()).mapped()();
  arm();
}

} // namespace graph_os
