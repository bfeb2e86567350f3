#pragma once

#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "actors/runtime/actor.hpp"
#include "actors/runtime/runtime.hpp"

namespace graph_os {

/// Runs functions in one actor's turn, from any thread. They are dropped once that actor has died.
class turns {
public:
  virtual ~turns() = default;
  virtual void post(callback<> action) const = 0;
};

/// What `spawn` hands to an actor's constructor, to pass on to `actor_state`.
struct actor_context {
  runtime& system;
  std::shared_ptr<const turns> own_turns;
  std::weak_ptr<void> mailbox;

  /// Whether an earlier incarnation of this actor has died.
  bool restarted = false;
};

class actor_core;

/// An action that an actor has set for later; destroying or replacing it calls the action off.
class [[nodiscard]] timer {
public:
  timer() = default;
  timer(timer&& other) noexcept
      : owner_{std::exchange(other.owner_, nullptr)}, key_{std::move(other.key_)} {}
  timer& operator=(timer&& other) noexcept;
  ~timer();

private:
  friend actor_core;
  timer(actor_core* owner, runtime::alarm key) : owner_{owner}, key_{key} {}

  actor_core* owner_ = nullptr;
  runtime::alarm key_;
};

/// What every actor can do in its turn. Each function given here runs in a later turn of the same
/// incarnation, or never, so it may capture `this`.
class actor_core {
public:
  explicit actor_core(actor_context context) : context_{std::move(context)} {}
  actor_core(const actor_core&) = delete;
  ~actor_core();

  runtime& system() const { return context_.system; }
  instant now() const { return system().now(); }

  /// An answer to put in a message; `receiver` gets its `expected<T>`.
  template <class T, class F>
  answer<T> then(F receiver) {
    return [turns = context_.own_turns, alive = context_.mailbox.lock(),
            receiver = std::move(receiver)](expected<T> value) mutable {
      turns->post([alive = std::move(alive), receiver = std::move(receiver),
                   value = std::move(value)]() mutable { receiver(std::move(value)); });
    };
  }

  /// A function for other threads to call any number of times. It does not keep the actor alive.
  template <class... Ts, class F>
  std::function<void(Ts...)> listener(F receiver) {
    return [turns = context_.own_turns, receiver](Ts... values) {
      turns->post(
          [receiver, ... values = std::move(values)]() mutable { receiver(std::move(values)...); });
    };
  }

  /// Runs `work`, which returns `expected<T>` and must not touch the actor, where it may block.
  template <class T, class Work, class F>
  void off_loop(Work work, F receiver) {
    system().run_blocking([work = std::move(work), reply = then<T>(std::move(receiver))]() mutable {
      reply.deliver(work());
    });
  }

  /// Runs `action` after the messages that are waiting now; this is how a batch is flushed.
  void later(callback<> action) { context_.own_turns->post(std::move(action)); }

  /// Cheap enough to set for every call: only the earliest deadline reaches the loop.
  timer after(duration delay, callback<> action);

  const std::shared_ptr<const turns>& own_turns() const { return context_.own_turns; }

protected:
  const actor_context& context() const { return context_; }

private:
  friend timer;
  void arm();
  void ring();

  actor_context context_;
  std::map<runtime::alarm, callback<>> deadlines_;
  uint64_t deadlines_set_ = 0;
  std::optional<runtime::alarm> armed_;
};

/// The base of an actor's state. A derived class has a `static constexpr std::string_view kind`,
/// a constructor that takes an `actor_context` first, and a `handle(M&)` for each message.
template <class Actor>
class actor_state : public actor_core {
public:
  using address = Actor;
  using actor_core::actor_core;

  /// This actor's address. Keeping it in the state keeps the actor alive.
  Actor self() const {
    return Actor{std::static_pointer_cast<typename Actor::mailbox>(context().mailbox.lock())};
  }
};

} // namespace graph_os
