#include "actors/audit/meter.hpp"

#include <algorithm>
#include <utility>

#include "actors/interfaces/session.hpp"
#include "config/base/log_fields.hpp"

namespace graph_os::audit {
namespace {

/// The first so many of `call_outcomes` have a latency.
constexpr size_t timed_outcomes = 4;

constexpr auto failure_line_interval = std::chrono::seconds{10};

/// There is one writer, so this need not lock the bus.
void raise_by(std::atomic<uint64_t>& counter, uint64_t amount) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

/// Whether it says that something is wrong with the service, and not with the call.
bool is_failure(std::string_view outcome) {
  return outcome == "timeout" || outcome == "unavailable" || outcome == "circuit_open" ||
         outcome == "busy" || outcome == "too_large" || outcome == "audit_unavailable";
}

} // namespace

void meter::count(const audit_record& record) {
  auto outcome =
      static_cast<size_t>(std::ranges::find(call_outcomes, record.outcome) - call_outcomes.begin());
  if (outcome == call_outcomes.size() || !record.event.empty())
    return;
  auto& [calls, failures] = entry_of(record.server);
  raise_by(calls.by_outcome[outcome], 1);
  if (outcome < timed_outcomes && record.took) {
    auto seconds = std::chrono::duration<double>{*record.took}.count();
    auto bucket = std::ranges::lower_bound(latency_bounds, seconds) - latency_bounds.begin();
    raise_by(calls.by_latency[bucket], 1);
    raise_by(calls.microseconds, *record.took / std::chrono::microseconds{1});
  }
  log_call(record, failures[outcome]);
}

meter::entry& meter::entry_of(std::string_view server) {
  if (auto found = entries_.find(server); found != entries_.end())
    return found->second;
  std::lock_guard lock{mutex_};
  return entries_[std::string{entries_.size() < most_servers ? server : other_servers}];
}

void meter::log_call(const audit_record& record, failure_log& earlier) {
  auto severity = log::level::debug;
  uint64_t unlogged = 0;
  // At a terminal the refusal itself is shown.
  if (is_failure(record.outcome) && record.channel != channel::terminal) {
    if (auto now = instant::clock::now(); now >= earlier.next_line) {
      severity = log::level::warning;
      unlogged = std::exchange(earlier, {now + failure_line_interval}).unlogged;
    } else {
      ++earlier.unlogged;
    }
  }
  if (!log::is_enabled(severity))
    return;
  auto took = std::chrono::duration<double, std::milli>{record.took.value_or(duration{})};
  log::write_fields(severity, is_failure(record.outcome) ? "a call failed" : "a call ended",
                    {{"call_id", record.call_id},
                     {"task_id", record.task_id},
                     // Without a tier, the name is only what the caller typed.
                     {"tool", record.tier ? record.tool : ""},
                     {"server", record.server},
                     {"outcome", record.outcome},
                     log::number("duration_ms", fmt::format("{:.3f}", took.count())),
                     log::number("unlogged", unlogged > 0 ? std::to_string(unlogged) : "")});
}

std::vector<std::pair<std::string, const server_calls*>> meter::servers() const {
  std::lock_guard lock{mutex_};
  std::vector<std::pair<std::string, const server_calls*>> all;
  all.reserve(entries_.size());
  for (const auto& [name, one] : entries_)
    all.emplace_back(name, &one.calls);
  return all;
}

} // namespace graph_os::audit
