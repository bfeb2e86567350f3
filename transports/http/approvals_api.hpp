#pragma once

#include "actors/interfaces/approvals.hpp"
#include "actors/runtime/runtime.hpp"
#include "transports/http/routing/route.hpp"

namespace graph_os::http {

/// What audit records call the admin API.
inline constexpr std::string_view admin_channel = "admin";

/// `/api/admin/approvals`, for callers with the scope `approve`.
route_list approval_routes(runtime& system, const approvals_actor& approvals);

} // namespace graph_os::http
