#pragma once

#include <sys/types.h>
#include <chrono>
#include <set>

namespace graph_os::upstream {

/// A child is given this long to end after its stdin is closed, and as long again after SIGTERM.
inline constexpr std::chrono::milliseconds time_to_end{1000};

/// How often a family that is ending is looked at; only its leader's end is an event.
inline constexpr std::chrono::milliseconds look_again{20};

/// The process groups of a child and of its descendants.
class family {
public:
  /// `leader` leads a session of its own.
  explicit family(pid_t leader) : leader_{leader}, groups_{leader} {}

  /// Adds the groups that descendants have made for themselves. They can be found only while the
  /// leader lives.
  void gather();

  /// Returns whether any process is left. Signal 0 only asks that.
  bool signal(int number);

private:
  pid_t leader_;
  std::set<pid_t> groups_;
};

} // namespace graph_os::upstream
