#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace graph_os::graph {

/// `{1,2,3}`, for a parameter that is cast to BIGINT[].
std::string sql_array(std::span<const int64_t> keys);

/// The keys that the scans in progress are about to visit. Where each statement is a round trip,
/// reading one of them reads the next ones too.
class read_ahead {
public:
  /// One scan's next keys, for as long as it lives.
  class window {
  public:
    explicit window(read_ahead& owner) : owner_{owner} { owner_.windows_.push_back(this); }
    window(const window&) = delete;
    window& operator=(const window&) = delete;
    ~window() { owner_.windows_.pop_back(); }

    std::vector<int64_t> keys;

  private:
    friend read_ahead;
    read_ahead& owner_;

    /// Starts small, since a query may want only its first few rows.
    size_t width_ = 16;
  };

  /// `key` and some that follow it; empty when none is known to.
  std::span<const int64_t> starting_at(int64_t key);

private:
  std::vector<window*> windows_;
};

} // namespace graph_os::graph
