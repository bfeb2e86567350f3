#pragma once

#include <future>
#include <utility>

#include "actors/runtime/callback.hpp"
#include "config/base/error.hpp"

namespace graph_os {

/// The way back to whoever asked. It travels in a message, may be passed on to another actor or
/// thread, and is used exactly once: dropped unused, as when its holder dies, it delivers an error.
///
/// CAF 0.17's own promises do neither, and it keeps the open ones in a list that it scans.
template <class T>
class answer {
public:
  /// Nobody is waiting.
  answer() = default;

  /// `receiver` runs on the thread that answers. Actors use `actor_state::then` instead.
  template <std::invocable<expected<T>> F>
  answer(F receiver) : receiver_{std::move(receiver)} {}

  answer(answer&& other) noexcept : receiver_{std::exchange(other.receiver_, {})} {}

  answer& operator=(answer&& other) noexcept {
    answer dropped{std::move(*this)};
    receiver_ = std::exchange(other.receiver_, {});
    return *this;
  }

  ~answer() {
    if (receiver_)
      deliver(fail("the part of graph-os that held this request stopped"));
  }

  /// Does nothing the second time.
  void deliver(expected<T> value) {
    if (auto receiver = std::exchange(receiver_, {}))
      receiver(std::move(value));
  }

  /// Whether someone is still waiting.
  explicit operator bool() const { return static_cast<bool>(receiver_); }

private:
  callback<expected<T>> receiver_;
};

/// Hands `ask` an answer and blocks until it is delivered. For threads that are not the loop's.
template <class T, class F>
expected<T> wait_for(F ask) {
  std::promise<expected<T>> promise;
  auto future = promise.get_future();
  ask(answer<T>{[promise = std::move(promise)](expected<T> value) mutable {
    promise.set_value(std::move(value));
  }});
  return future.get();
}

} // namespace graph_os
