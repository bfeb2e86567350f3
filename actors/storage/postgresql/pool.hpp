#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "actors/storage/postgresql/endpoints.hpp"

namespace graph_os::storage::postgresql {

/// A borrowed session. When it ends, its transaction is rolled back and it returns to the pool.
using lease = std::shared_ptr<session>;

/// The sessions that all the stores of a process share. The last few go only to a kind of store
/// that has none, so that slow queries and large results cannot keep out an audit record, a consent
/// or a replica's beat. Safe to share between threads.
class pool : public std::enable_shared_from_this<pool> {
public:
  explicit pool(std::shared_ptr<endpoints> servers) : servers_{std::move(servers)} {}

  /// Borrows a session, and runs `opening` on it. A session that lay idle may have died unnoticed,
  /// and `opening` then runs again on a new one, so it must commit nothing.
  lease borrow(const std::string& kind, std::chrono::milliseconds wait,
               const std::function<void(session&)>& opening);

private:
  struct idle_session {
    std::unique_ptr<session> open;
    std::chrono::steady_clock::time_point since;
  };

  std::unique_ptr<session> take_turn(const std::string& kind, std::chrono::milliseconds wait);
  void give_back(const std::string& kind, std::unique_ptr<session> used);

  std::shared_ptr<endpoints> servers_;
  std::mutex mutex_;
  std::condition_variable returned_;

  /// The kind of each borrower.
  std::multiset<std::string> lent_;

  /// The last used at the back.
  std::deque<idle_session> idle_;
};

} // namespace graph_os::storage::postgresql
