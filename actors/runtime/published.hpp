#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace graph_os {

/// The newest of a series of immutable values, which one actor publishes and any thread reads
/// without asking it. Copies of a `published` are the same series; it outlives a restart.
template <class T>
class published {
public:
  /// Watching ends when this is destroyed.
  using subscription = std::shared_ptr<void>;

  explicit published(std::shared_ptr<const T> first) { series_->newest = std::move(first); }

  std::shared_ptr<const T> get() const {
    std::lock_guard lock{series_->mutex};
    return series_->newest;
  }

  void set(std::shared_ptr<const T> value) const {
    std::vector<std::function<void()>> watchers;
    {
      std::lock_guard lock{series_->mutex};
      series_->newest.swap(value);
      for (const auto& [id, watcher] : series_->watchers)
        watchers.push_back(watcher);
    }
    for (const auto& watcher : watchers)
      watcher();
  }

  /// Calls `changed`, usually an actor's `listener`, after each `set`.
  [[nodiscard]] subscription watch(std::function<void()> changed) const {
    std::lock_guard lock{series_->mutex};
    auto id = ++series_->watchers_added;
    series_->watchers.emplace(id, std::move(changed));
    return {nullptr, [shared = series_, id](void*) {
              std::lock_guard inner{shared->mutex};
              shared->watchers.erase(id);
            }};
  }

private:
  struct series {
    std::mutex mutex;
    std::shared_ptr<const T> newest;
    std::map<uint64_t, std::function<void()>> watchers;
    uint64_t watchers_added = 0;
  };

  std::shared_ptr<series> series_ = std::make_shared<series>();
};

} // namespace graph_os
