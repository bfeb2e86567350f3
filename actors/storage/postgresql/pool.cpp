#include "actors/storage/postgresql/pool.hpp"

namespace graph_os::storage::postgresql {
namespace {

constexpr std::chrono::seconds longest_idle{30};

} // namespace

/// Null when the borrower has to connect.
std::unique_ptr<session> pool::take_turn(std::chrono::milliseconds wait) {
  std::unique_lock lock{mutex_};
  if (!returned_.wait_for(lock, wait, [this] { return lent_ < postgresql_pool_size; }))
    throw failure{failure::cause::busy,
                  "storage: every connection to PostgreSQL is in use; try again"};
  ++lent_;
  std::unique_ptr<session> found;
  for (; !found && !idle_.empty(); idle_.pop_back())
    if (servers_->serves(*idle_.back().open))
      found = std::move(idle_.back().open);
  return found;
}

void pool::give_back(std::unique_ptr<session> used) {
  if (used && !used->tidy())
    used.reset();
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock{mutex_};
  while (!idle_.empty() && now - idle_.front().since > longest_idle)
    idle_.pop_front();
  if (used)
    idle_.push_back({std::move(used), now});
  --lent_;
  returned_.notify_one();
}

lease pool::borrow(std::chrono::milliseconds wait, const std::function<void(session&)>& opening) {
  auto borrowed = take_turn(wait);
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
    give_back(std::move(borrowed));
    throw;
  }
  return {borrowed.release(), [self = shared_from_this()](session* used) {
            self->give_back(std::unique_ptr<session>{used});
          }};
}

} // namespace graph_os::storage::postgresql
