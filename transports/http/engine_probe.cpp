#include "transports/http/engine_probe.hpp"

#include <utility>

namespace graph_os::http {
namespace {

constexpr auto answer_lifetime = std::chrono::seconds{1};
constexpr auto probe_patience = std::chrono::seconds{2};

/// More get the answer before.
constexpr size_t most_probes_waiting = 64;

} // namespace

void engine_probe::ask(callback<bool> tell) {
  std::unique_lock lock{mutex_};
  if (system_.now() < valid_until_ || waiting_.size() >= most_probes_waiting) {
    const bool answered = answered_;
    lock.unlock();
    return tell(answered);
  }
  waiting_.push_back(std::move(tell));
  if (!std::exchange(asking_, true))
    start();
}

void engine_probe::start() {
  deadline_ = system_.wake_at(system_.now() + probe_patience,
                              [self = shared_from_this()] { self->settle(false, false); });
  system_.run_blocking([self = shared_from_this()] { self->settle(self->answers_(), true); });
}

void engine_probe::settle(bool answered, bool ended) {
  std::unique_lock lock{mutex_};
  if (!asking_)
    return;
  system_.cancel(deadline_);
  answered_ = answered;
  asking_ = !ended;
  // An overdue question says no until it ends.
  valid_until_ = ended ? system_.now() + answer_lifetime : instant::max();
  auto told = std::exchange(waiting_, {});
  lock.unlock();
  for (auto& tell : told)
    tell(answered);
}

} // namespace graph_os::http
