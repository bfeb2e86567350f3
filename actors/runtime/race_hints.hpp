#pragma once

#include <caf/scheduled_actor.hpp>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace graph_os::detail {

#ifdef __SANITIZE_THREAD__

/// A packaged CAF is not instrumented, so ThreadSanitizer is told what its mailboxes guarantee: a
/// turn comes after the sending of its message, and after the actor's earlier turns.
template <class Actor>
class with_race_hints final : public Actor {
public:
  using Actor::Actor;

  void enqueue(caf::mailbox_element_ptr message, caf::execution_unit* unit) override {
    __tsan_release(this);
    Actor::enqueue(std::move(message), unit);
  }

  caf::invoke_message_result consume(caf::mailbox_element& message) override {
    const turn one{this};
    return Actor::consume(message);
  }

  void initialize() override {
    const turn first{this};
    Actor::initialize();
  }

  void on_exit() override {
    const turn last{this};
    Actor::on_exit();
  }

private:
  struct turn {
    explicit turn(with_race_hints* of) : actor{of} { __tsan_acquire(actor); }
    ~turn() { __tsan_release(actor); }
    void* actor;
  };
};

#else

template <class Actor>
using with_race_hints = Actor;

#endif

} // namespace graph_os::detail
