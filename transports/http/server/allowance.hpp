#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

namespace graph_os::http {

/// A number of bytes that many connections draw on, from any thread.
class allowance {
public:
  explicit allowance(size_t bytes) : most_{bytes} {}

  /// What one holder has drawn. It is given back on destruction.
  class share {
  public:
    share() = default;
    explicit share(allowance& of) : of_{&of} {}
    share(share&& other) noexcept : of_{other.of_}, bytes_{std::exchange(other.bytes_, 0)} {}
    ~share() { resize(0); }

    share& operator=(share&& other) noexcept {
      std::swap(of_, other.of_);
      std::swap(bytes_, other.bytes_);
      return *this;
    }

    /// Changes nothing, and says so, when there is not enough. The first to draw may overdraw.
    bool resize(size_t bytes) {
      if (!of_ || bytes == bytes_)
        return bytes == bytes_;
      auto others = of_->drawn_.fetch_add(bytes - bytes_) - bytes_;
      if (bytes > bytes_ && others > 0 && others + bytes > of_->most_) {
        of_->drawn_ -= bytes - bytes_;
        return false;
      }
      bytes_ = bytes;
      return true;
    }

  private:
    allowance* of_ = nullptr;
    size_t bytes_ = 0;
  };

private:
  size_t most_;
  std::atomic<size_t> drawn_ = 0;
};

} // namespace graph_os::http
