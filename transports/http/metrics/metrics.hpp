#pragma once

#include "actors/audit/audit.hpp"
#include "actors/interfaces/fleet.hpp"
#include "transports/http/routing/route.hpp"
#include "transports/otlp/exporter.hpp"

/// `/metrics`. Nothing is kept for it alone: a scrape reads what the actors count anyway.
namespace graph_os::metrics {

struct sources {
  runtime& system;
  audit_log audit;
  fleet_actor fleet;

  /// The session actors that belong to no client.
  size_t pooled_sessions = 0;

  /// Null when no collector is set.
  std::shared_ptr<const otlp::span_counts> spans;
};

/// Prometheus text. Blocks.
std::string exposition(const sources& from, const fleet_report& fleet, timestamp started);

/// Blocks to resolve MCP_METRICS_TOKEN_REF. An error names it.
expected<http::route_list> routes(const sources& from, const config::settings& values,
                                  config::secrets_ptr secrets);

} // namespace graph_os::metrics
