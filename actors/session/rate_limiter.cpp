#include "actors/session/rate_limiter.hpp"

#include <utility>

namespace graph_os::serving {

bool rate_limiter::admit(const std::string& principal_key, instant now, bool background) {
  using namespace std::chrono_literals;
  if (per_second_ == 0)
    return true;
  std::lock_guard lock{mutex_};
  // A bucket left alone for a second is full, which is the same as having none.
  if (now - swept_ > 10s) {
    std::erase_if(buckets_, [now](const auto& entry) { return now - entry.second.filled > 1s; });
    swept_ = now;
  }
  auto& [tokens, filled] =
      buckets_.try_emplace(principal_key, bucket{per_second_, now}).first->second;
  if (now > filled)
    tokens = std::min(
        per_second_,
        tokens +
            per_second_ * std::chrono::duration<double>{now - std::exchange(filled, now)}.count());
  if (tokens < std::max(1.0, background ? per_second_ / 2 : 0))
    return false;
  --tokens;
  return true;
}

} // namespace graph_os::serving
