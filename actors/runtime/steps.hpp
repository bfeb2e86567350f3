#pragma once

#include <coroutine>
#include <optional>
#include <utility>

#include "actors/runtime/actor_state.hpp"

/// Coroutines for an actor, so that work with several waits reads from top to bottom.
namespace graph_os {

/// A coroutine that starts when it is awaited and is destroyed with its owner.
template <class T>
class [[nodiscard]] step {
public:
  struct promise_type {
    struct back_to_caller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> done) noexcept {
        return done.promise().caller;
      }
    };

    step get_return_object() {
      return step{std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() noexcept { return {}; }
    back_to_caller final_suspend() noexcept { return {}; }
    void return_value(T result) { value.emplace(std::move(result)); }
    void unhandled_exception() { thrown = std::current_exception(); }

    std::optional<T> value;
    std::exception_ptr thrown;
    std::coroutine_handle<> caller = std::noop_coroutine();
  };

  step() = default;
  step(step&& other) noexcept : frame_{std::exchange(other.frame_, nullptr)} {}

  step& operator=(step&& other) noexcept {
    std::swap(frame_, other.frame_);
    return *this;
  }

  ~step() {
    if (frame_)
      frame_.destroy();
  }

  /// Runs an outermost step, which has nobody to throw to, up to its first wait.
  void start() { frame_.resume(); }

  bool await_ready() const noexcept { return false; }

  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) noexcept {
    frame_.promise().caller = caller;
    return frame_;
  }

  T await_resume() {
    if (frame_.promise().thrown)
      std::rethrow_exception(frame_.promise().thrown);
    return std::move(*frame_.promise().value);
  }

private:
  explicit step(std::coroutine_handle<promise_type> frame) : frame_{frame} {}

  std::coroutine_handle<promise_type> frame_;
};

/// `co_await ask<T>(actor, [&](answer<T> reply) { ... })` gives the `expected<T>` that is
/// delivered. The coroutine must outlive the wait, unless the actor dies with it.
template <class T, class F>
auto ask(actor_core& owner, F send) {
  struct waiter {
    waiter(actor_core& in, F by) : owner{in}, send{by} {}
    bool await_ready() const noexcept { return false; }

    void await_suspend(std::coroutine_handle<> waiting) {
      send(owner.then<T>([this, waiting](expected<T> delivered) {
        value.emplace(std::move(delivered));
        waiting.resume();
      }));
    }

    expected<T> await_resume() { return std::move(*value); }

    actor_core& owner;
    F send;
    std::optional<expected<T>> value;
  };
  return waiter{owner, send};
}

} // namespace graph_os
