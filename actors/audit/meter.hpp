#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include "actors/interfaces/audit.hpp"

namespace graph_os::audit {

/// How shipping to a shared engine is doing. Any thread may read it.
struct shipping_gauges {
  std::atomic<bool> failing = false;

  /// Since when some record has been waiting; `max()` while none is.
  std::atomic<instant> behind_since = instant::max();
};

/// Every way in which a call can end, the commonest first.
inline constexpr auto call_outcomes = std::to_array<std::string_view>(
    {"ok", "tool_error", "rpc_error", "timeout", "denied", "cancelled", "unknown_tool",
     "invalid_arguments", "confirmation_required", "confirmation_declined", "busy", "circuit_open",
     "unavailable", "rate_limited", "too_large", "not_found", "audit_unavailable"});

/// In seconds.
inline constexpr std::array latency_bounds{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                           0.25,   0.5,   1.0,    2.5,   10.0, 30.0,  60.0, 300.0};

/// The calls to one server. Any thread may read it.
struct server_calls {
  std::array<std::atomic<uint64_t>, call_outcomes.size()> by_outcome{};

  /// Of the calls that were answered or timed out: a refusal is quick, and would flatter its
  /// server. Each bucket counts its own calls alone, and the last has no bound.
  std::array<std::atomic<uint64_t>, latency_bounds.size() + 1> by_latency{};
  std::atomic<uint64_t> microseconds = 0;
};

/// Counts calls as the audit actor records them, and logs those that an operator should hear of.
class meter {
public:
  /// Further names share one entry. Only reloads can bring so many.
  static constexpr size_t most_servers = 4096;
  static constexpr std::string_view other_servers = "(other)";

  /// For the audit actor alone. Passes over events and `started` records.
  void count(const audit_record& record);

  /// For any thread. The counts live as long as the meter.
  std::vector<std::pair<std::string, const server_calls*>> servers() const;

  shipping_gauges shipping;

private:
  /// Keeps a failure that repeats from flooding the log.
  struct failure_log {
    instant next_line;
    uint64_t unlogged = 0;
  };

  struct entry {
    server_calls calls;
    std::array<failure_log, call_outcomes.size()> failures;
  };

  entry& entry_of(std::string_view server);
  static void log_call(const audit_record& record, failure_log& earlier);

  /// Held to add a server and to list them. The one thread that adds needs none to look one up.
  mutable std::mutex mutex_;
  std::map<std::string, entry, std::less<>> entries_;
};

} // namespace graph_os::audit
