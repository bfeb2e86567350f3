#pragma once

#include "actors/audit/journal/source.hpp"
#include "actors/interfaces/approvals.hpp"
#include "actors/interfaces/catalog.hpp"
#include "actors/interfaces/session.hpp"
#include "actors/runtime/runtime.hpp"
#include "actors/storage/storage.hpp"
#include "config/secrets/secrets.hpp"
#include "transports/http/routing/route.hpp"

/// The web console, and the admin API behind it.
namespace graph_os::console {

/// What the console looks into.
struct sources {
  runtime& system;
  config::settings settings;
  config::secrets_ptr secrets;
  storage::engine_ptr engine;
  audit_actor audit;
  fleet_actor fleet;
  published<catalog_snapshot> catalog;
  std::shared_ptr<session_source> sessions;
  audit::log_opener open_audit_log;
};

/// The pages, and all of the admin API but its approvals.
http::route_list routes(const sources& from);

/// Signing in through the provider of AUTH_JWT_ISSUER.
http::route_list provider_routes(const sources& from);

/// Where people find the console of a service on `port`; empty when no name for it is known.
std::string service_url(const config::settings& settings, uint16_t port);

} // namespace graph_os::console
