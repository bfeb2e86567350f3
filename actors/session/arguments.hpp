#pragma once

#include "actors/session/call.hpp"

namespace graph_os::serving {

/// For the values of all calls' arguments together, of which one principal may hold half.
inline size_t room_for_values(const config::settings& settings) {
  return 32 * std::max<size_t>(settings.mcp_max_request_bytes, 2 << 20);
}

/// Checks the arguments against the tool's schema, and sets `parsed_arguments` for a built-in.
step<verdict> validate(call& current);

} // namespace graph_os::serving
