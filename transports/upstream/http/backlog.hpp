#pragma once

#include <atomic>
#include <deque>
#include <utility>

namespace graph_os::upstream::http {

/// Counts the bytes that a link has read and its actor has not got to, so that a child that floods
/// a stream waits in its socket and not in our memory. Only `batch_taken` is for other threads.
class backlog {
public:
  explicit backlog(size_t limit = 4 << 20) : limit_{limit} {}

  void add(size_t bytes) {
    open_batch_ += bytes;
    total_ += bytes;
  }

  /// What was added has gone to the actor as one batch.
  void end_batch() {
    batches_.push_back(std::exchange(open_batch_, 0));
    settle();
  }

  /// Whether to stop reading until `batch_taken` says to go on.
  bool full() {
    if (total_ <= limit_)
      return false;
    // Set before the count is read, so that a batch that is taken meanwhile is not missed.
    reader_waits_ = true;
    settle();
    return total_ > limit_;
  }

  /// Returns whether the reader waits for this.
  bool batch_taken() {
    ++taken_;
    return reader_waits_.exchange(false);
  }

private:
  void settle() {
    for (auto count = taken_.exchange(0); count > 0 && !batches_.empty(); --count) {
      total_ -= batches_.front();
      batches_.pop_front();
    }
  }

  size_t limit_;
  size_t total_ = 0;
  size_t open_batch_ = 0;
  std::deque<size_t> batches_;
  std::atomic<size_t> taken_ = 0;
  std::atomic<bool> reader_waits_ = false;
};

} // namespace graph_os::upstream::http
