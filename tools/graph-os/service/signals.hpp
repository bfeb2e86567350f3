#pragma once

#include <functional>

#include "actors/runtime/runtime.hpp"

namespace graph_os {

/// Lets the main thread wait until SIGTERM, SIGINT or `raise`. Copies are the same signal.
class stop_signal {
public:
  /// `on_hangup` runs on the loop at each SIGHUP.
  stop_signal(runtime& system, std::function<void()> on_hangup);

  void raise() const;
  void wait() const;

private:
  struct state;
  std::shared_ptr<state> state_;
};

} // namespace graph_os
