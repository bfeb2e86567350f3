#pragma once

#include <deque>
#include <span>

#include "actors/interfaces/session.hpp"
#include "actors/runtime/actor_state.hpp"

namespace graph_os::tasks {

/// Why a stage's calls stopped before their end.
struct mishap {
  std::string message;

  /// Whether the call that failed may have had an effect without saying what.
  bool effect_unknown = false;
};

/// Sends a stage's calls down the call path, a few at a time, and sends a read again while it is
/// turned away without having run. A write that is turned away ends its batch after the pause, for
/// the task may have passed to another runner meanwhile. Lives in the task actor.
class call_batch {
public:
  /// `terms` is the pattern of each call. `results` has a place for each of `calls`.
  /// `turned_away_since` lasts from batch to batch.
  call_batch(actor_core& owner, session_actor session, const run_stage& terms,
             std::span<const wire::payload> calls, std::span<wire::payload> results,
             std::optional<instant>& turned_away_since);

  /// Makes the calls that have no result yet, `width` at once. Answers when none is in flight and
  /// all have a result, one has failed, the results pass `room`, or `stop` says so.
  void run(size_t width, size_t room, std::function<bool()> stop,
           answer<std::optional<mishap>> done);

  /// The size of the results that this batch has brought.
  size_t bytes() const { return bytes_; }

private:
  void fill();
  void take(size_t index, expected<stage_report> report);
  bool should_wait(const mcp::refusal& no);

  actor_core& owner_;
  session_actor session_;
  const run_stage& terms_;
  std::span<const wire::payload> calls_;
  std::span<wire::payload> results_;
  std::deque<size_t> waiting_;
  size_t width_ = 1;
  size_t room_ = 0;
  size_t bytes_ = 0;
  size_t in_flight_ = 0;
  std::function<bool()> stop_;
  answer<std::optional<mishap>> done_;
  std::optional<mishap> mishap_;
  std::optional<instant>& turned_away_since_;
  bool pausing_ = false;
  timer pause_;
};

} // namespace graph_os::tasks
