#pragma once

#include <mutex>
#include <set>
#include <thread>

#include "actors/storage/postgresql/endpoints.hpp"

namespace graph_os::storage::postgresql {

/// The holds of a process, as advisory locks of one session. The server drops those when it
/// restarts, so a thread takes them again. Safe to share between threads.
class holds : public std::enable_shared_from_this<holds> {
public:
  explicit holds(std::shared_ptr<endpoints> servers) : servers_{std::move(servers)} {}

  std::shared_ptr<void> try_hold(const std::string& name);

private:
  bool lock(int64_t key);
  void release(int64_t key);
  void restore();
  void watch(const std::stop_token& ending);

  std::shared_ptr<endpoints> servers_;
  std::mutex mutex_;
  std::unique_ptr<session> session_;

  /// What this process holds, and the part of it that the server does not know of.
  std::set<int64_t> held_;
  std::set<int64_t> lapsed_;

  std::jthread watcher_;
};

} // namespace graph_os::storage::postgresql
