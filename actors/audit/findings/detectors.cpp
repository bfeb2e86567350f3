#include "actors/audit/findings/detectors.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "actors/audit/journal/chain.hpp"
#include "actors/audit/journal/reader.hpp"

namespace graph_os::audit {
namespace {

constexpr size_t most_evidence = 10;

constexpr size_t burst_size = 10;
constexpr auto burst_window = std::chrono::minutes{1};

/// A sample is compared with up to this many before it, and needs at least the second number.
constexpr size_t most_history = 200;
constexpr size_t least_history = 10;

/// Errors jump when half of ten calls fail, at four times the earlier rate.
constexpr size_t error_window = 10;
constexpr size_t error_factor = 4;

/// A size jumps at ten times the median, unless it is small anyway.
constexpr size_t size_factor = 10;
constexpr size_t least_jumped_bytes = 16 << 10;

bool is_one_of(std::string_view outcome, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), outcome) != names.end();
}

bool is_childs_fault(std::string_view outcome) {
  return is_one_of(outcome, {"tool_error", "rpc_error", "timeout", "unavailable", "circuit_open"});
}

bool is_refusal(const sighting& record) {
  return record.fields["event"].empty() && !is_childs_fault(record.outcome) &&
         !is_one_of(record.outcome, {"ok", "started", "cancelled"});
}

std::string principal_of(const sighting& record) {
  return fmt::format("{}{}", record.fields["issuer"], record.fields["subject"]);
}

size_t count_of(const wire::object& fields) {
  return wire::to_integer(fields["count"]).value_or(1);
}

} // namespace

sighting::sighting(std::string_view record, std::string_view since)
    : line{record},
      fields{record},
      outcome{text(fields["event"].empty() ? "outcome" : "event")},
      recent{time_of(record) >= since} {}

void add_evidence(finding& to, std::string_view record) {
  const sighting seen{record, ""};
  to.from = time_of(record);
  if (to.evidence.empty())
    to.to = to.from;
  to.outcomes[seen.outcome] += count_of(seen.fields);
  if (to.evidence.size() < most_evidence)
    to.evidence.emplace_back(record);
}

void refusal_bursts::see(const sighting& record, std::vector<finding>& found) {
  auto time =
      record.recent && is_refusal(record) ? parse_time(time_of(record.line), {}) : std::nullopt;
  if (!time)
    return;
  auto& current = runs_[principal_of(record)];
  auto& window = current.last_minute;
  for (; !window.empty() && window.front().first - *time > burst_window; window.pop_front())
    current.in_last_minute -= window.front().second;
  if (window.empty()) {
    close(current, found);
    current.all = {.kind = "refusal_burst", .subject = record.text("subject")};
  }
  current.in_last_minute += window.emplace_back(*time, count_of(record.fields)).second;
  current.is_burst |= current.in_last_minute >= burst_size;
  add_evidence(current.all, record.line);
}

void refusal_bursts::close(run& ended, std::vector<finding>& found) {
  if (!std::exchange(ended.is_burst, false))
    return;
  auto& burst = found.emplace_back(std::move(ended.all));
  auto commonest =
      std::ranges::max_element(burst.outcomes, {}, [](auto& one) { return one.second; });
  burst.summary = fmt::format("{} calls by {} were refused in a burst, most as {}", burst.count(),
                              burst.subject, commonest->first);
}

void refusal_bursts::finish(std::vector<finding>& found) {
  for (auto& [key, current] : runs_)
    close(current, found);
}

void first_writes::see(const sighting& record) {
  if (!wire::equals(record.fields["tier"], "write") || (!record.recent && oldest_.empty()) ||
      !is_one_of(record.outcome, {"started", "ok", "tool_error", "rpc_error"}))
    return;
  auto key = principal_of(record).append(record.fields["tool"]);
  if (record.recent)
    oldest_[key] = record.line;
  else
    oldest_.erase(key);
}

void first_writes::finish(std::vector<finding>& found) const {
  for (const auto& [key, line] : oldest_) {
    const sighting record{line, ""};
    finding first{"first_write", "", record.text("subject"), record.text("server"),
                  record.text("tool")};
    first.summary =
        fmt::format("{} ran the write tool {} for the first time", first.subject, first.tool);
    add_evidence(found.emplace_back(std::move(first)), line);
  }
}

void jumps::see(const sighting& record) {
  bool failed = is_childs_fault(record.outcome);
  auto server = record.text("server");
  if (server.empty() || (!failed && record.outcome != "ok"))
    return;
  auto add = [&](series& to, size_t value, bool notable, void (*judge)(series&)) {
    to.jump.server = server;
    to.samples.push_back({value, std::string{notable && record.recent ? record.line : ""}});
    if (to.samples.size() > most_history + error_window)
      judge(to);
  };
  add(errors_[server], failed ? 1 : 0, failed, judge_errors);
  if (auto bytes = wire::to_integer(record.fields["result_bytes"]); bytes && !failed)
    add(sizes_[record.text("tool")], *bytes, static_cast<size_t>(*bytes) >= least_jumped_bytes,
        judge_size);
}

void jumps::judge_errors(series& calls) {
  auto& samples = calls.samples;
  auto failures = [](auto from, auto to) {
    return std::accumulate(from, to, size_t{0},
                           [](auto sum, auto& one) { return sum + one.value; });
  };
  if (samples.front().value > 0 && samples.size() >= error_window + least_history) {
    auto older = samples.begin() + error_window;
    auto now = failures(samples.begin(), older);
    if (2 * now >= error_window && now * (samples.size() - error_window) >=
                                       error_factor * error_window * failures(older, samples.end()))
      for (auto one = samples.begin(); one != older; ++one)
        if (!one->line.empty())
          add_evidence(calls.jump, std::exchange(one->line, {}));
  }
  samples.pop_front();
}

void jumps::judge_size(series& results) {
  auto newest = std::move(results.samples.front());
  results.samples.pop_front();
  if (newest.line.empty() || results.samples.size() < least_history)
    return;
  auto far_smaller = std::ranges::count_if(
      results.samples, [&](const sample& one) { return one.value * size_factor <= newest.value; });
  if (2 * far_smaller > std::ssize(results.samples))
    add_evidence(results.jump, newest.line);
}

void jumps::finish(std::vector<finding>& found) {
  for (auto& [server, calls] : errors_) {
    while (!calls.samples.empty())
      judge_errors(calls);
    calls.jump.kind = "error_jump";
    calls.jump.summary = fmt::format(
        "{} began to fail: half of its calls or more, at least four "
        "times its earlier rate",
        server);
    if (!calls.jump.evidence.empty())
      found.push_back(std::move(calls.jump));
  }
  for (auto& [tool, results] : sizes_) {
    while (!results.samples.empty())
      judge_size(results);
    results.jump.kind = "size_jump";
    results.jump.tool = tool;
    results.jump.summary = fmt::format("{} returned at least ten times its usual size", tool);
    if (!results.jump.evidence.empty())
      found.push_back(std::move(results.jump));
  }
}

} // namespace graph_os::audit
