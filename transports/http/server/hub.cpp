#include "transports/http/server/hub.hpp"

#include <utility>

#include "transports/http/server/peer.hpp"

namespace graph_os::http {

hub::hub(runtime& in, const server_limits& bounds, std::weak_ptr<request_handler> owner)
    : system{in},
      limits{bounds},
      handler{std::move(owner)},
      known_bodies{std::max<size_t>(8 * limits.body_bytes, 128 << 20)},
      unknown_bodies{2 * limits.body_bytes},
      backlog{limits.total_backlog_bytes},
      connections{limits.connections},
      arriving{limits.arriving_bytes},
      in_progress{limits.in_progress_bytes} {}

bool hub::admit(peer& newcomer) {
  std::shared_ptr<peer> oldest;
  {
    std::lock_guard lock{mutex_};
    if (members_.size() >= limits.connections)
      return false;
    if (strangers_.size() >= std::min(limits.strangers, limits.connections - members_.size())) {
      oldest = strangers_.front()->weak_from_this().lock();
      strangers_.front()->seat = {};
      strangers_.pop_front();
    }
    newcomer.seat = {&strangers_, strangers_.insert(strangers_.end(), &newcomer)};
  }
  if (oldest)
    oldest->run([oldest] { oldest->drop(); });
  return true;
}

void hub::promote(peer& stranger) {
  std::lock_guard lock{mutex_};
  if (stranger.seat.list != &strangers_)
    return;
  members_.splice(members_.end(), strangers_, stranger.seat.position);
  stranger.seat.list = &members_;
}

void hub::dismiss(peer& leaving) {
  std::lock_guard lock{mutex_};
  if (auto seat = std::exchange(leaving.seat, {}); seat.list)
    seat.list->erase(seat.position);
}

std::vector<std::shared_ptr<peer>> hub::due_at(instant now) {
  std::vector<std::shared_ptr<peer>> due;
  auto earliest = instant::max();
  {
    std::lock_guard lock{mutex_};
    for (const auto* list : {&strangers_, &members_}) {
      for (auto* one : *list) {
        if (instant time = one->due; time > now)
          earliest = std::min(earliest, time);
        else if (auto alive = one->weak_from_this().lock())
          due.push_back(std::move(alive));
      }
    }
  }
  sweep_by(earliest);
  return due;
}

void hub::visit(void (peer::*action)()) {
  for (const auto& one : due_at(instant::max()))
    one->run([one, action] { (*one.*action)(); });
}

void hub::sweep_by(instant time) {
  if (time == instant::max())
    return;
  // Whole seconds, so that a sweep over every connection runs once a second at most.
  time = std::chrono::ceil<std::chrono::seconds>(time);
  if (time >= next_sweep_.load())
    return;
  std::lock_guard lock{mutex_};
  if (time >= next_sweep_.load() || stopped)
    return;
  next_sweep_ = time;
  system.cancel(alarm_);
  alarm_ = system.wake_at(time, [weak = weak_from_this()] {
    if (auto self = weak.lock())
      self->sweep();
  });
}

void hub::sweep() {
  next_sweep_ = instant::max();
  for (const auto& one : due_at(system.now()))
    one->run([one] { one->check_deadlines(); });
}

void hub::request_ended() {
  if (--in_flight_ == 0 && draining && !stopped)
    tell_quiet();
}

void hub::await_quiet(duration grace, answer<void> quiet) {
  {
    std::lock_guard lock{mutex_};
    std::swap(quiet_, quiet);
    grace_over_ = system.wake_at(system.now() + grace, [weak = weak_from_this()] {
      if (auto self = weak.lock())
        self->tell_quiet();
    });
  }
  if (in_flight_ == 0)
    tell_quiet();
}

void hub::tell_quiet() {
  std::unique_lock lock{mutex_};
  auto quiet = std::move(quiet_);
  system.cancel(grace_over_);
  lock.unlock();
  quiet.deliver({});
}

} // namespace graph_os::http
