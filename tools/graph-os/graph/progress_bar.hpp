#pragma once

#include <unistd.h>

#include <fmt/core.h>
#include "config/base/time.hpp"

namespace graph_os {

/// Draws on a terminal's standard error once a job has proved long, and wipes itself at the end.
class progress_bar {
public:
  explicit progress_bar(size_t total) : total_{total} {}
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;

  ~progress_bar() {
    if (drawn_)
      std::fputs("\r\x1b[K", stderr);
  }

  void show(size_t done) {
    constexpr size_t width = 40;
    if (!on_terminal_ || total_ == 0 || std::chrono::steady_clock::now() < next_draw_)
      return;
    fmt::print(stderr, "\r[{:<{}}] {:3}%", std::string(done * width / total_, '#'), width,
               done * 100 / total_);
    drawn_ = true;
    next_draw_ = std::chrono::steady_clock::now() + std::chrono::milliseconds{100};
  }

private:
  size_t total_;
  bool on_terminal_ = ::isatty(STDERR_FILENO) == 1;
  bool drawn_ = false;
  instant next_draw_ = std::chrono::steady_clock::now() + std::chrono::milliseconds{500};
};

} // namespace graph_os
