#pragma once

#include "actors/interfaces/server.hpp"
#include "actors/runtime/runtime.hpp"

namespace graph_os::fleet {

server_actor start_server(runtime& system, server_setup setup);

} // namespace graph_os::fleet
