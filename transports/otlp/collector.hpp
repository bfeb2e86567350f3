#pragma once

#include "actors/interfaces/spans.hpp"
#include "config/secrets/secrets.hpp"

namespace graph_os::otlp {

using batch = std::vector<std::unique_ptr<span>>;

/// What became of a batch.
struct receipt {
  size_t accepted = 0;

  /// Empty when all of it was accepted.
  std::string problem;

  /// Set when the batch may be sent again, to the least time to wait.
  std::optional<duration> retry_after;
};

/// Speaks OTLP/HTTP, with JSON bodies. For one thread at a time. Its functions block.
class collector {
public:
  collector(const config::settings& values, config::secrets_ptr secrets);

  /// Resolves OTEL_EXPORTER_OTLP_HEADERS_REF. An error names it.
  expected<void> read_headers();

  receipt send(const batch& spans);

private:
  std::string encode(const batch& spans) const;

  std::string url_;
  std::string resource_;
  std::string headers_reference_;
  config::secrets_ptr secrets_;
  config::string_map headers_;
};

} // namespace graph_os::otlp
