#pragma once

#include "actors/runtime/actor.hpp"
#include "config/base/time.hpp"

namespace graph_os {

struct circuit_limits {
  /// Failures in a row that open the circuit.
  size_t threshold = 5;
  duration cooldown{};
};

struct verdict {
  bool admitted = true;

  /// Whether this is the one call that tries a half-open circuit.
  bool trial = false;

  /// When it is not admitted: the rest of the cooldown, or zero while a trial is under way.
  duration retry_after{};
};

/// What the end of a call says about the child.
enum class health : uint8_t {
  /// It answered, if only with an error.
  answered,
  /// A transport failure or a timeout.
  failed,
  /// Nothing: the call was cancelled, say.
  unknown,
};

/// May a call go out now?
struct admit {
  answer<verdict> reply;
};

struct call_ended {
  graph_os::health health = health::unknown;
  bool trial = false;
};

/// Answers closed, open or half_open.
struct describe_breaker {
  answer<std::string_view> reply;
};

/// Stops calls to a child that keeps failing, and lets one through after the cooldown. One answered
/// call closes it, so it need hear of no further call until the next failure.
using breaker_actor = actor<admit, call_ended, describe_breaker>;

} // namespace graph_os
