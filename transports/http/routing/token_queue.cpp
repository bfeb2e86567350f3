#include "transports/http/routing/token_queue.hpp"

namespace graph_os::http {
namespace {

/// More than one, because a worker may be waiting for the provider's keys.
constexpr size_t most_token_workers = 4;

} // namespace

void token_queue::verify(std::string_view token, callback<config::token_result> done) {
  std::unique_lock lock{mutex_};
  if (waiting_.size() >= most_waiting) {
    lock.unlock();
    return done(std::unexpected{config::token_error{config::token_error::kind::unavailable,
                                                    "too many tokens are waiting to be checked"}});
  }
  waiting_.push_back({token, std::move(done)});
  if (workers_ == most_token_workers)
    return;
  ++workers_;
  system_.run_blocking([self = shared_from_this()] { self->work(); });
}

void token_queue::work() {
  for (;;) {
    std::unique_lock lock{mutex_};
    if (waiting_.empty()) {
      --workers_;
      return;
    }
    auto next = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    try {
      next.done(validator_->verify(next.token, system_.wall_time()));
    } catch (const std::exception& cause) {
      log::error("a token could not be checked: {}", cause.what());
    }
  }
}

} // namespace graph_os::http
