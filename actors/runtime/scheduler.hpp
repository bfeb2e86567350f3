#pragma once

#include <asio/io_context.hpp>
#include <caf/actor_clock.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>
#include <deque>
#include <mutex>

namespace graph_os {

/// Runs CAF's actors on the Asio loop, so that a call crosses no thread on its way from socket to
/// pipe and an idle process never wakes.
class loop_scheduler final : public caf::scheduler::abstract_coordinator {
public:
  loop_scheduler(caf::actor_system& system, asio::io_context& loop, size_t threads);

  void enqueue(caf::resumable* job) override;
  caf::actor_clock& clock() noexcept override { return clock_; }
  void start() override {}
  void stop() override;

private:
  /// Actors keep their deadlines with `actor_state::after`, never with CAF's timeouts.
  struct unused_clock final : caf::actor_clock {
    void set_ordinary_timeout(time_point, caf::abstract_actor*, caf::atom_value,
                              uint64_t) override {}
    void set_multi_timeout(time_point, caf::abstract_actor*, caf::atom_value, uint64_t) override {}
    void set_request_timeout(time_point, caf::abstract_actor*, caf::message_id) override {}
    void cancel_ordinary_timeout(caf::abstract_actor*, caf::atom_value) override {}
    void cancel_request_timeout(caf::abstract_actor*, caf::message_id) override {}
    void cancel_timeouts(caf::abstract_actor*) override {}
    void schedule_message(time_point, caf::strong_actor_ptr, caf::mailbox_element_ptr) override {}
    void schedule_message(time_point, caf::group, caf::strong_actor_ptr, caf::message) override {}
    void cancel_all() override {}
  };

  void drain();
  caf::resumable* next();

  asio::io_context& loop_;
  size_t threads_;
  unused_clock clock_;
  std::mutex mutex_;
  std::deque<caf::resumable*> ready_;
  size_t drains_ = 0;
};

} // namespace graph_os
