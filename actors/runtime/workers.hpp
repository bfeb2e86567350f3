#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "actors/runtime/callback.hpp"

namespace graph_os {

/// Threads for blocking work, started only when all others are busy.
class workers {
public:
  explicit workers(size_t most) : most_{most} {}

  ~workers() { stop(); }

  void run(callback<> work);

  /// Waits for the work that has started and drops the rest.
  void stop();

private:
  void serve();

  size_t most_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<callback<>> waiting_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool stopped_ = false;
};

} // namespace graph_os
