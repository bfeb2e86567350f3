#include "actors/fleet/server/restarts.hpp"

#include <algorithm>

namespace graph_os::fleet {

duration backoff(size_t failures_in_a_row, double jitter) {
  using namespace std::chrono_literals;
  auto doublings = std::clamp<size_t>(failures_in_a_row, 1, 8) - 1;
  auto base = std::min<duration>(500ms * (1U << doublings), 24s);
  return std::chrono::duration_cast<duration>(base * (1 + jitter / 4));
}

void restart_policy::failed(limits budget, instant now, double jitter) {
  // Connections that fail together, as when a remote child goes away, are one failure.
  if (now < not_before_)
    return;
  while (!failures_.empty() && failures_.front() + budget.window <= now)
    failures_.pop_front();
  failures_.push_back(now);
  not_before_ = now + backoff(++in_a_row_, jitter);
  exhausted_ = failures_.size() > budget.max_restarts;
  if (exhausted_)
    not_before_ = std::max(not_before_, failures_.front() + budget.window);
}

} // namespace graph_os::fleet
