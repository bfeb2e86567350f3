#pragma once

#include <memory>
#include <string_view>

#include "actors/runtime/callback.hpp"
#include "config/base/time.hpp"

namespace asio {
class io_context;
}

namespace caf {
class actor_system;
class actor;
} // namespace caf

namespace graph_os {

/// The event loop that actors, sockets and pipes share, its clock, and threads for blocking work.
/// All members may be used from any thread.
class runtime {
public:
  /// Names a wake-up.
  using alarm = std::pair<instant, uint64_t>;

  /// Starts `threads` loop threads. With 0, for tests, nothing runs outside `settle` and `advance`,
  /// which also run all blocking work and blocking actors, and time stands still.
  explicit runtime(size_t threads);

  /// Ends every actor. Not to be called on the loop.
  ~runtime();

  asio::io_context& loop();
  size_t threads() const;

  instant now() const;
  timestamp wall_time() const;

  /// Runs `work` on a thread that may block. Up to 32 run at once; the rest wait.
  void run_blocking(callback<> work);

  alarm wake_at(instant time, callback<> action);
  void cancel(alarm wake_up);

  /// Kills every actor whose state has this `kind` and returns how many there were.
  size_t kill(std::string_view kind);

  /// Without threads: runs until nothing is left to do.
  void settle();

  /// Without threads: lets `time` pass.
  void advance(duration time);

  /// For spawn.hpp.
  caf::actor_system& system();
  void enrol(std::string_view kind, const caf::actor& member);

private:
  struct parts;
  std::unique_ptr<parts> parts_;
};

} // namespace graph_os
