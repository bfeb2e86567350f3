#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <set>

#include "config/base/time.hpp"

namespace graph_os::fleet {

/// Bounds the fleet's connections, and how many of them start at once.
class capacity {
public:
  using seat_id = uint64_t;

  struct decision {
    enum class kind : uint8_t { grant, refuse, reclaim };

    kind type;
    seat_id id;
  };

  capacity(size_t max_connections, size_t max_starts)
      : max_connections_{max_connections}, max_starts_{max_starts} {}

  void ask(seat_id id, bool urgent);
  void started(seat_id id) { starting_.erase(id); }
  void release(seat_id id);

  /// The next thing to do, if any. `idle_since` gives `instant::max()` for a seat that is in use.
  std::optional<decision> next(const std::function<instant(seat_id)>& idle_since);

private:
  seat_id take_waiter(size_t place);

  size_t max_connections_;
  size_t max_starts_;

  /// The first `urgent_` of them are.
  std::deque<seat_id> waiting_;
  size_t urgent_ = 0;
  std::set<seat_id> held_;
  std::set<seat_id> starting_;
  std::set<seat_id> reclaimed_;
};

} // namespace graph_os::fleet
