#pragma once

#include <deque>

#include "config/base/time.hpp"

namespace graph_os::fleet {

/// Says when an entry's children may start again after failures.
class restart_policy {
public:
  struct limits {
    size_t max_restarts = 5;
    duration window{};
  };

  /// Notes a failure. `jitter` is a random number from 0 to 1.
  void failed(limits budget, instant now, double jitter);

  /// A child has answered a call, so the backoff starts over. The budget does not.
  void answered() { in_a_row_ = 0; }

  /// No child starts before this.
  instant not_before() const { return not_before_; }

  /// Whether the wait is for the window to pass, because the budget is spent.
  bool exhausted(instant now) const { return exhausted_ && now < not_before_; }

private:
  std::deque<instant> failures_;
  size_t in_a_row_ = 0;
  instant not_before_;
  bool exhausted_ = false;
};

/// 0.5 s after the first failure and doubling, plus up to a quarter for `jitter`; 30 s at most.
duration backoff(size_t failures_in_a_row, double jitter);

} // namespace graph_os::fleet
