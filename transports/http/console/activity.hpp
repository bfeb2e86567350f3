#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/base/time.hpp"

namespace graph_os::console {

/// Call rates and latencies over time, from audit records, so that they cover every process.
class activity {
public:
  static constexpr size_t buckets = 48;

  /// Passes over events, and `started` records, whose calls have another.
  void add(std::string_view record);

  /// The time of the oldest call, if there was one.
  std::optional<timestamp> oldest() const;

  /// `{from, to, all, servers: {NAME: series}}`. A series has the `calls`, `failed`, `p50` and
  /// `p95` of the whole span, and `buckets`, each `[index, calls, failed, p50, p95]`, for those
  /// with calls. Latencies are in milliseconds.
  std::string to_json(timestamp from, timestamp to) const;

private:
  struct call {
    timestamp time;
    size_t count;
    bool failed;
    std::optional<double> milliseconds;
  };

  static std::string series(const std::vector<call>& calls, timestamp from, timestamp to);

  std::vector<call> all_;
  std::map<std::string, std::vector<call>> by_server_;
};

} // namespace graph_os::console
