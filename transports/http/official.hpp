#pragma once

#include "transports/http/transport.hpp"

namespace graph_os::http {

inline constexpr std::array<std::string_view, 3> official_paths{"/mcp", "/api/mcp-official",
                                                                "/api/mcp-official/mcp"};

/// Streamable HTTP, with sessions and without.
route_list official_routes(runtime& system, std::shared_ptr<session_source> sessions,
                           transport_actor transport, std::shared_ptr<replica_set> replicas);

} // namespace graph_os::http
