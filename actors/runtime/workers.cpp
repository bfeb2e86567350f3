#include "actors/runtime/workers.hpp"

#include <algorithm>
#include <utility>

#include "config/base/log.hpp"

namespace graph_os {

void workers::run(callback<> work) {
  std::lock_guard lock{mutex_};
  if (stopped_)
    return;
  waiting_.push_back(std::move(work));
  if (!resting_.empty())
    wake_one();
  else if (threads_.size() < most_)
    threads_.emplace_back([this] { serve(); });
}

void workers::wake_one() {
  resting_.back()->notify_one();
  resting_.pop_back();
}

void workers::stop() {
  {
    std::lock_guard lock{mutex_};
    stopped_ = true;
    while (!resting_.empty())
      wake_one();
  }
  for (auto& thread : std::exchange(threads_, {}))
    thread.join();
  waiting_.clear();
}

void workers::serve() {
  std::condition_variable wake;
  for (;;) {
    std::unique_lock lock{mutex_};
    while (!stopped_ && waiting_.empty()) {
      resting_.push_back(&wake);
      wake.wait(lock, [&] { return !std::ranges::contains(resting_, &wake); });
    }
    if (stopped_)
      return;
    auto work = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    try {
      work();
    } catch (const std::exception& cause) {
      log::error("background work failed: {}", cause.what());
    }
  }
}

} // namespace graph_os
