#include <prometheus/text_serializer.h>
#include <sys/resource.h>
#include <unistd.h>
#include <ctime>

#include "actors/audit/meter.hpp"
#include "actors/runtime/gauges.hpp"
#include "config/base/files.hpp"
#include "config/base/text.hpp"
#include "config/base/version.hpp"
#include "transports/http/metrics/metrics.hpp"

namespace graph_os::metrics {
namespace {

using labels = std::vector<prometheus::ClientMetric::Label>;
using seconds = std::chrono::duration<double>;

/// The samples of one scrape.
class page {
public:
  /// A counter if the name ends in `_total`, and otherwise a gauge.
  template <class Number>
  void add(std::string_view name, std::string_view help, Number value, labels of = {}) {
    using enum prometheus::MetricType;
    auto& one = sample(name, help, name.ends_with("_total") ? Counter : Gauge, std::move(of));
    one.counter.value = one.gauge.value = static_cast<double>(value);
  }

  prometheus::ClientMetric& sample(std::string_view name, std::string_view help,
                                   prometheus::MetricType type, labels of) {
    auto [place, is_new] = places_.try_emplace(name, families_.size());
    if (is_new)
      families_.push_back({std::string{name}, std::string{help}, type});
    auto& one = families_[place->second].metric.emplace_back();
    one.label = std::move(of);
    return one;
  }

  std::string text() const { return prometheus::TextSerializer{}.Serialize(families_); }

private:
  std::vector<prometheus::MetricFamily> families_;
  std::map<std::string_view, size_t> places_;
};

void add_calls(page& out, const std::string& server, const audit::server_calls& calls) {
  // Zeros are listed too, or `rate` would miss the first failure of each kind.
  for (size_t i = 0; i < audit::call_outcomes.size(); ++i)
    out.add("graph_os_calls_total", "Calls that have ended.", calls.by_outcome[i].load(),
            {{"server", server}, {"outcome", std::string{audit::call_outcomes[i]}}});
  auto& latency = out.sample("graph_os_call_duration_seconds",
                             "From arrival to the end, of calls that were answered or timed out.",
                             prometheus::MetricType::Histogram, {{"server", server}})
                      .histogram;
  for (size_t i = 0; i < calls.by_latency.size(); ++i) {
    latency.sample_count += calls.by_latency[i];
    if (i < audit::latency_bounds.size())
      latency.bucket.push_back({latency.sample_count, audit::latency_bounds[i]});
  }
  latency.sample_sum = static_cast<double>(calls.microseconds) / 1e6;
}

void add_server(page& out, const server_status& status) {
  const labels server{{"server", status.server}};
  out.add("graph_os_server_state", "1, for the state that a fleet entry is in.", 1,
          {server[0], {"state", status.state}});
  for (const auto* state : {"closed", "open", "half_open"})
    out.add("graph_os_breaker_state", "1 for the state that a breaker is in, 0 for the others.",
            status.breaker == state, {server[0], {"state", state}});
  out.add("graph_os_server_calls_in_flight", "Calls that a child is working on.", status.in_flight,
          server);
  out.add("graph_os_server_calls_queued", "Calls that wait for a slot.", status.queued, server);
  out.add("graph_os_server_connections", "Connections to a child.", status.connections, server);
  out.add("graph_os_server_restarts_total", "Restarts of a child.", status.restarts, server);
}

void add_actors(page& out, size_t pooled_sessions) {
  for (const auto& [kind, actors, waiting, restarts] : mailbox_gauges()) {
    const labels of{{"kind", std::string{kind}}};
    out.add("graph_os_actors", "Running actors.", actors, of);
    out.add("graph_os_mailbox_messages", "Messages that wait for actors.", waiting, of);
    out.add("graph_os_actor_restarts_total", "Actors that failed and were started again.", restarts,
            of);
    if (kind == "session")
      out.add("graph_os_sessions", "Sessions that this process holds.",
              std::max<int64_t>(actors - static_cast<int64_t>(pooled_sessions), 0));
  }
}

void add_audit(page& out, const audit_log& log, instant now) {
  const auto& shipping = log.meter->shipping;
  out.add("graph_os_audit_failing", "1 while the audit journal cannot be written.",
          log.failing->load());
  out.add("graph_os_audit_shipping_failing", "1 while records do not reach the shared engine.",
          shipping.failing.load());
  out.add("graph_os_audit_lag_seconds", "How long records have waited for the shared engine.",
          seconds{now - std::min(now, shipping.behind_since.load())}.count());
}

/// Under the names that every Prometheus client gives them.
void add_process(page& out, timestamp started) {
  out.add("process_start_time_seconds", "When the service started, since 1970.",
          seconds{started.time_since_epoch()}.count());
  out.add("process_cpu_seconds_total", "User and system time.",
          static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  auto memory = read_file("/proc/self/statm").value_or("");
  if (auto pages = split(memory, " "); pages.size() > 1)
    out.add("process_resident_memory_bytes", "Resident memory.",
            wire::to_integer(pages[1]).value_or(0) * ::sysconf(_SC_PAGESIZE));
  std::error_code unreadable;
  if (std::filesystem::directory_iterator open{"/proc/self/fd", unreadable}; !unreadable)
    out.add("process_open_fds", "Open file descriptors.", std::distance(begin(open), end(open)));
  if (rlimit most{}; ::getrlimit(RLIMIT_NOFILE, &most) == 0)
    out.add("process_max_fds", "The limit on open file descriptors.", most.rlim_cur);
}

} // namespace

std::string exposition(const sources& from, const fleet_report& fleet, timestamp started) {
  page out;
  out.add("graph_os_build_info", "1, with the release.", 1, {{"version", std::string{version()}}});
  for (const auto& [server, calls] : from.audit.meter->servers())
    add_calls(out, server, *calls);
  for (const auto& status : fleet.servers)
    add_server(out, status);
  add_actors(out, from.pooled_sessions);
  add_audit(out, from.audit, from.system.now());
  if (from.spans) {
    out.add("graph_os_spans_exported_total", "Spans that the collector accepted.",
            from.spans->exported.load());
    out.add("graph_os_spans_dropped_total", "Spans that found no room, or were not accepted.",
            from.spans->dropped.load());
  }
  add_process(out, started);
  return out.text();
}

} // namespace graph_os::metrics
