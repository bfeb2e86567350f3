#include "actors/runtime/workers.hpp"

#include "config/base/log.hpp"

namespace graph_os {

void workers::run(callback<> work) {
  std::lock_guard lock{mutex_};
  if (stopped_)
    return;
  waiting_.push_back(std::move(work));
  if (waiting_.size() > idle_ && threads_.size() < most_)
    threads_.emplace_back([this] { serve(); });
  else
    wake_.notify_one();
}

void workers::stop() {
  {
    std::lock_guard lock{mutex_};
    stopped_ = true;
  }
  wake_.notify_all();
  for (auto& thread : std::exchange(threads_, {}))
    thread.join();
  waiting_.clear();
}

void workers::serve() {
  for (;;) {
    std::unique_lock lock{mutex_};
    ++idle_;
    wake_.wait(lock, [this] { return stopped_ || !waiting_.empty(); });
    --idle_;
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
