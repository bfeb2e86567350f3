#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace graph_os {

/// An amount, such as of bytes, that many draw on from any thread. A principal may hold as much as
/// it leaves free, so the first can take half and there is room for the next.
class allowance {
  struct pool {
    size_t most;
    std::atomic<size_t> drawn = 0;
  };

  struct account {
    std::shared_ptr<pool> of;
    bool is_principal;
    std::atomic<size_t> drawn = 0;
  };

public:
  /// What one holder has drawn. It is given back on destruction, and may outlive the allowance.
  class share {
  public:
    share() = default;
    explicit share(std::shared_ptr<account> from) : from_{std::move(from)} {}
    share(share&& other) noexcept
        : from_{std::move(other.from_)}, amount_{std::exchange(other.amount_, 0)} {}
    ~share() { force(0); }

    share& operator=(share&& other) noexcept {
      std::swap(from_, other.from_);
      std::swap(amount_, other.amount_);
      return *this;
    }

    /// An empty share of the same principal's, for less than `share_for` costs.
    share another() const { return share{from_}; }

    size_t size() const { return amount_; }

    /// Changes nothing, and says so, when there is not enough. The first to draw may overdraw.
    bool resize(size_t amount) {
      auto before = amount_;
      force(amount);
      if (amount <= before)
        return true;
      if (from_) {
        size_t all = from_->of->drawn;
        if (all == amount ||
            all + (from_->is_principal ? from_->drawn.load() : 0) <= from_->of->most)
          return true;
      }
      force(before);
      return false;
    }

    /// For what is held whether or not there is enough.
    void force(size_t amount) {
      if (!from_ || amount == amount_)
        return;
      auto change = amount - std::exchange(amount_, amount);
      from_->of->drawn += change;
      from_->drawn += change;
    }

  private:
    std::shared_ptr<account> from_;
    size_t amount_ = 0;
  };

  explicit allowance(size_t most) : pool_{new pool{most}} {}

  /// An empty share. Those of no principal are held only to the whole.
  share share_for(const std::string& principal = {}) {
    std::lock_guard lock{mutex_};
    if (accounts_.size() >= sweep_at_) {
      std::erase_if(accounts_, [](const auto& entry) { return entry.second.use_count() == 1; });
      sweep_at_ = 2 * accounts_.size() + 16;
    }
    auto& found = accounts_[principal];
    if (!found)
      found.reset(new account{pool_, !principal.empty()}); // NOLINT(*-make-shared): an aggregate
    return share{found};
  }

private:
  std::shared_ptr<pool> pool_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<account>> accounts_;
  size_t sweep_at_ = 0;
};

} // namespace graph_os
