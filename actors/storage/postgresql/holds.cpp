#include "actors/storage/postgresql/holds.hpp"

namespace graph_os::storage::postgresql {
namespace {

constexpr std::chrono::milliseconds between_hold_attempts{500};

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
  servers_->tell_of_change();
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
  return {this, [self = shared_from_this(), key](void*) { self->release(key); }};
}

void holds::release(int64_t key) {
  const std::scoped_lock guard{mutex_};
  servers_->tell_of_change();
  held_.erase(key);
  if (lapsed_.erase(key) == 0 && session_ &&
      !attempt([&] { session_->run({"SELECT pg_advisory_unlock($1)", {key}}, {}, "holds"); }))
    session_.reset();
}

/// Sleeps while the server has every hold. Whoever may change the session wakes it first.
void holds::watch(const std::stop_token& ending) {
  const std::stop_callback at_end{ending, [this] { servers_->tell_of_change(); }};
  while (!ending.stop_requested()) {
    std::unique_lock guard{mutex_};
    const bool open = !held_.empty() && attempt([this] { restore(); });
    const int socket = open ? session_->socket() : -1;
    const bool whole = held_.empty() || (open && lapsed_.empty());
    guard.unlock();
    servers_->await_change(socket, whole ? std::nullopt : std::optional{between_hold_attempts});
  }
}

} // namespace graph_os::storage::postgresql
