#pragma once

#include "actors/interfaces/spans.hpp"
#include "actors/runtime/runtime.hpp"
#include "config/secrets/secrets.hpp"

namespace graph_os::otlp {

/// Any thread may read these.
struct span_counts {
  std::atomic<uint64_t> exported = 0;
  std::atomic<uint64_t> dropped = 0;
};

/// Both are null when no collector is set.
struct exporter {
  spans_actor actor;
  std::shared_ptr<const span_counts> counts;
};

/// Blocks to resolve the headers. An error names the setting, and calls for exit code 2.
expected<exporter> start_exporter(runtime& system, const config::settings& values,
                                  config::secrets_ptr secrets);

} // namespace graph_os::otlp
