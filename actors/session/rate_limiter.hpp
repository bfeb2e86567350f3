#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "config/base/time.hpp"

namespace graph_os::serving {

/// A token bucket for each principal, holding one second's calls. Every session draws on it, so it
/// has a lock: an actor here would add two messages to each call.
class rate_limiter {
public:
  /// 0 is no limit.
  explicit rate_limiter(size_t per_second) : per_second_{static_cast<double>(per_second)} {}

  /// A call in the `background` leaves half of the bucket to its principal's own calls.
  bool admit(const std::string& principal_key, instant now, bool background = false);

private:
  struct bucket {
    double tokens;
    instant filled;
  };

  double per_second_;
  std::mutex mutex_;
  std::unordered_map<std::string, bucket> buckets_;
  instant swept_;
};

} // namespace graph_os::serving
