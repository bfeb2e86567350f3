#include "actors/runtime/scheduler.hpp"

#include <asio/post.hpp>
#include <caf/resumable.hpp>
#include <caf/scoped_execution_unit.hpp>

#include "actors/runtime/spawn.hpp"

namespace graph_os {
namespace {

// After this much work, sockets and pipes get their turn.
constexpr size_t messages_per_run = 256;
constexpr size_t runs_per_drain = 64;

thread_local bool draining = false;
thread_local std::vector<callback<>> after_drain;

} // namespace

void detail::after_ready_actors(callback<> action) {
  if (draining)
    after_drain.push_back(std::move(action));
  else
    action();
}

loop_scheduler::loop_scheduler(caf::actor_system& system, asio::io_context& loop, size_t threads)
    : abstract_coordinator{system}, loop_{loop}, threads_{threads} {}

// One handler runs all ready actors: Asio would poll the kernel between two that were posted apart.
void loop_scheduler::enqueue(caf::resumable* job) {
  std::lock_guard lock{mutex_};
  ready_.push_back(job);
  bool next_on_this_thread = draining && ready_.size() == 1;
  if (drains_ < threads_ && !next_on_this_thread) {
    ++drains_;
    asio::post(loop_, [this] { drain(); });
  }
}

caf::resumable* loop_scheduler::next() {
  std::lock_guard lock{mutex_};
  if (ready_.empty()) {
    --drains_;
    return nullptr;
  }
  auto* job = ready_.front();
  ready_.pop_front();
  return job;
}

void loop_scheduler::drain() {
  caf::scoped_execution_unit unit{&system()};
  draining = true;
  size_t runs = 0;
  for (caf::resumable* job = nullptr; runs < runs_per_drain && (job = next()); ++runs) {
    if (job->resume(&unit, messages_per_run) == caf::resumable::resume_later)
      enqueue(job);
    else
      intrusive_ptr_release(job);
  }
  draining = false;
  for (auto& action : after_drain)
    action();
  after_drain.clear();
  if (runs == runs_per_drain)
    asio::post(loop_, [this] { drain(); });
}

// The loop's threads have ended by now, and CAF has just told its own actors to exit.
void loop_scheduler::stop() {
  while (auto* job = next())
    cleanup_and_release(job);
}

} // namespace graph_os
