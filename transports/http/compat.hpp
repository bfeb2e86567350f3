#pragma once

#include "actors/interfaces/catalog.hpp"
#include "transports/http/routing/site.hpp"
#include "transports/http/transport.hpp"

namespace graph_os::http {

/// The HTTP+SSE transport of 2024-11-05.
route_list sse_routes(runtime& system, const site& names, const transport_actor& transport);

/// Tools as plain JSON, and their OpenAPI document.
route_list json_routes(runtime& system, const site& names,
                       const std::shared_ptr<session_source>& sessions,
                       const catalog_actor& catalog);

} // namespace graph_os::http
