#include "actors/storage/postgresql/pool.hpp"

namespace graph_os::storage::postgresql {
namespace {

constexpr std::chrono::seconds longest_idle{30};
constexpr size_t reserved_sessions = 3;

} // namespace

/// Null when the borrower has to connect.
std::unique_ptr<session> pool::take_turn(const std::string& kind, std::chrono::milliseconds wait) {
  std::unique_lock lock{mutex_};
  const auto has_room = [&] {
    return lent_.size() + (lent_.contains(kind) ? reserved_sessions : 0) < postgresql_pool_size;
  };
  if (!returned_.wait_for(lock, wait, has_room))
    throw failure{failure::cause::busy,
                  "storage: every connection to PostgreSQL is in use; try again"};
  lent_.insert(kind);
  std::unique_ptr<session> found;
  for (; !found && !idle_.empty(); idle_.pop_back())
    if (servers_->serves(*idle_.back().open))
      found = std::move(idle_.back().open);
  return found;
}

void pool::give_back(const std::string& kind, std::unique_ptr<session> used) {
  if (used && !used->tidy())
    used.reset();
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock{mutex_};
  while (!idle_.empty() && now - idle_.front().since > longest_idle)
    idle_.pop_front();
  if (used)
    idle_.push_back({std::move(used), now});
  lent_.erase(lent_.find(kind));
  returned_.notify_all();
}

lease pool::borrow(const std::string& kind, std::chrono::milliseconds wait,
                   const std::function<void(session&)>& opening) {
  auto borrowed = take_turn(kind, wait);
  try {
    try {
      if (borrowed)
        opening(*borrowed);
    } catch (const session_lost&) {
      borrowed.reset();
      // The others that lay idle have met the same end.
      const std::scoped_lock lock{mutex_};
      idle_.clear();
    }
    if (!borrowed) {
      borrowed = servers_->connect();
      opening(*borrowed);
    }
  } catch (...) {
    give_back(kind, std::move(borrowed));
    throw;
  }
  return {borrowed.release(), [self = shared_from_this(), kind](session* used) {
            self->give_back(kind, std::unique_ptr<session>{used});
          }};
}

} // namespace graph_os::storage::postgresql
