#include "transports/http/console/activity.hpp"

#include <algorithm>
#include <charconv>

#include "actors/audit/journal/reader.hpp"
#include "actors/protocol/wire.hpp"

namespace graph_os::console {
namespace {

struct tally {
  size_t calls = 0;
  size_t failed = 0;
  std::vector<double> latencies;

  std::string percentile(size_t rank) {
    if (latencies.empty())
      return "null";
    auto at = latencies.begin() + static_cast<ptrdiff_t>((latencies.size() * rank + 99) / 100 - 1);
    std::nth_element(latencies.begin(), at, latencies.end());
    return fmt::format("{}", *at);
  }
};

} // namespace

void activity::add(std::string_view record) {
  const wire::object fields{record};
  auto time = audit::parse_time(wire::to_string(fields["time"]), {});
  if (!time || !fields["event"].empty() || wire::equals(fields["outcome"], "started"))
    return;
  call one{*time, static_cast<size_t>(wire::to_integer(fields["count"]).value_or(1)),
           !wire::equals(fields["outcome"], "ok")};
  // A refusal is quick, and would flatter its server.
  if (auto took = fields["duration_ms"];
      !took.empty() && (!one.failed || wire::equals(fields["outcome"], "tool_error") ||
                        wire::equals(fields["outcome"], "timeout"))) {
    double milliseconds = 0;
    std::from_chars(took.begin(), took.end(), milliseconds);
    one.milliseconds = std::clamp(milliseconds, 0.0, 1e12);
  }
  all_.push_back(one);
  if (auto server = wire::to_string(fields["server"]); !server.empty())
    by_server_[server].push_back(one);
}

std::optional<timestamp> activity::oldest() const {
  return all_.empty() ? std::nullopt : std::optional{std::ranges::min(all_, {}, &call::time).time};
}

std::string activity::series(const std::vector<call>& calls, timestamp from, timestamp to) {
  auto width = std::max<duration>((to - from) / buckets, std::chrono::milliseconds{1});
  tally whole;
  std::map<int64_t, tally> by_bucket;
  for (const auto& one : calls) {
    auto index = std::clamp<int64_t>((one.time - from) / width, 0, buckets - 1);
    for (auto* into : {&whole, &by_bucket[index]}) {
      into->calls += one.count;
      into->failed += one.failed ? one.count : 0;
      if (one.milliseconds)
        into->latencies.push_back(*one.milliseconds);
    }
  }
  std::vector<std::string> rows;
  rows.reserve(by_bucket.size());
  for (auto& [index, part] : by_bucket)
    rows.push_back(fmt::format("[{},{},{},{},{}]", index, part.calls, part.failed,
                               part.percentile(50), part.percentile(95)));
  return wire::writer{}
      .number("calls", static_cast<int64_t>(whole.calls))
      .number("failed", static_cast<int64_t>(whole.failed))
      .raw("p50", whole.percentile(50))
      .raw("p95", whole.percentile(95))
      .raw("buckets", wire::array_of(rows))
      .finish();
}

std::string activity::to_json(timestamp from, timestamp to) const {
  wire::writer servers;
  for (const auto& [name, calls] : by_server_)
    servers.add({wire::quote(name), series(calls, from, to)});
  return wire::writer{}
      .text("from", to_rfc3339(from))
      .text("to", to_rfc3339(to))
      .number("buckets", buckets)
      .raw("all", series(all_, from, to))
      .raw("servers", servers.finish())
      .finish();
}

} // namespace graph_os::console
