#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace graph_os::graph {

struct limits {
  std::chrono::milliseconds time{10'000};
  size_t memory = size_t{256} << 20;

  /// Ends the time early by returning true.
  std::function<bool()> cancelled;
};

/// While it lives, holds the calling thread's graph work to some limits. It belongs to the thread,
/// rather than being passed around, so that no value can be made without being counted.
class budget {
public:
  explicit budget(const limits& allowed);
  budget(const budget&) = delete;
  budget& operator=(const budget&) = delete;
  ~budget();

  static bool out_of_time();

  /// Throws once time is up. Cheap enough for every turn of a loop.
  static void check_time();

  /// Throws unless `bytes` more would fit.
  static void check_room(size_t bytes);

  /// Throws unless one thing of `bytes` would fit with nothing else held.
  static void check_size(size_t bytes);

private:
  limits allowed_;
  std::chrono::nanoseconds deadline_;
  int64_t held_before_;
  const budget* outer_;
};

/// Memory that counts against the thread's budget for as long as this lives.
class charge {
public:
  charge() = default;
  charge(const charge&) = delete;
  charge& operator=(const charge&) = delete;
  ~charge() { release(bytes_); }

  void add(size_t bytes);
  void release(size_t bytes);

private:
  size_t bytes_ = 0;
};

} // namespace graph_os::graph
