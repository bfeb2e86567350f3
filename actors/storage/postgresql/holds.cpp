#include "actors/storage/postgresql/holds.hpp"

namespace graph_os::storage::postgresql {
namespace {

constexpr std::chrono::milliseconds between_hold_checks{500};

} // namespace

bool holds::lock(int64_t key) {
  return session_->run({"SELECT pg_try_advisory_lock($1)", {key}}, {}, "holds").integer(0, 0) == 1;
}

void holds::restore() {
  if (!session_ || !servers_->serves(*session_)) {
    session_.reset();
    lapsed_ = held_;
    session_ = servers_->connect();
  }
  std::erase_if(lapsed_, [this](int64_t key) { return lock(key); });
}

std::shared_ptr<void> holds::try_hold(const std::string& name) {
  const int64_t key = lock_key("hold", name);
  const std::scoped_lock guard{mutex_};
  // The server would grant a lock twice to one session.
  if (held_.contains(key))
    return nullptr;
  const auto take = [&] {
    restore();
    return lock(key);
  };
  bool taken = false;
  try {
    taken = take();
  } catch (const session_lost&) {
    taken = take();
  }
  if (!taken)
    return nullptr;
  held_.insert(key);
  if (!watcher_.joinable())
    watcher_ = std::jthread{[this](const std::stop_token& ending) { watch(ending); }};
  taken_.notify_one();
  return {this, [self = shared_from_this(), key](void*) { self->release(key); }};
}

void holds::release(int64_t key) {
  const std::scoped_lock guard{mutex_};
  held_.erase(key);
  if (lapsed_.erase(key) == 0 && session_ && !attempt([&] {
        session_->run({"SELECT pg_advisory_unlock($1)", {key}}, {}, "holds");
      }))
    session_.reset();
}

/// Sends nothing while the session is open.
void holds::watch(const std::stop_token& ending) {
  std::unique_lock guard{mutex_};
  while (taken_.wait(guard, ending, [this] { return !held_.empty(); }) &&
         !ending.stop_requested()) {
    std::ignore = attempt([this] { restore(); });
    taken_.wait_for(guard, ending, between_hold_checks, [] { return false; });
  }
}

} // namespace graph_os::storage::postgresql
