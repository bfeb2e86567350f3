#pragma once

#include "transports/http/engine_probe.hpp"
#include "transports/http/routing/route.hpp"
#include "transports/http/routing/site.hpp"

/// The routes that need no token.
namespace graph_os::http {

/// `engine` is null when the engine is embedded.
route_list health_routes(std::function<bool()> is_ready, std::shared_ptr<engine_probe> engine);

/// Protected-resource metadata (RFC 9728), at the root and for each MCP endpoint.
route_list resource_metadata_routes(const config::settings& settings, const site& names);

} // namespace graph_os::http
