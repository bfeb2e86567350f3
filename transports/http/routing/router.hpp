#pragma once

#include "config/identity/validator.hpp"
#include "transports/http/routing/route.hpp"
#include "transports/http/routing/site.hpp"
#include "transports/http/server/server.hpp"

namespace graph_os::http {

inline constexpr std::string_view resource_metadata_path = "/.well-known/oauth-protected-resource";

/// Checks Host, Origin, the bearer token and the body's size, in this order, and then calls the
/// request's route.
std::shared_ptr<request_handler> make_router(runtime& system, const config::settings& settings,
                                             site names,
                                             std::shared_ptr<config::token_validator> validator,
                                             route_list routes);

} // namespace graph_os::http
