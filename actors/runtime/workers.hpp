#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "actors/runtime/callback.hpp"

namespace graph_os {

/// Threads for blocking work, started only when all others are busy. One that works fills a stack,
/// a heap and parsers' buffers, so work goes to the one that has rested least. None ends, because
/// that would kill the children that it started and that asked to die with their parent.
class workers {
public:
  explicit workers(size_t most) : most_{most} {}

  ~workers() { stop(); }

  void run(callback<> work);

  /// Waits for the work that has started and drops the rest.
  void stop();

private:
  void serve();
  void wake_one();

  size_t most_;
  std::mutex mutex_;
  std::deque<callback<>> waiting_;
  std::vector<std::thread> threads_;
  std::vector<std::condition_variable*> resting_;
  bool stopped_ = false;
};

} // namespace graph_os
