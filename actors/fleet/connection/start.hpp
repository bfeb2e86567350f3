#pragma once

#include "actors/interfaces/connection.hpp"
#include "actors/interfaces/link.hpp"
#include "actors/runtime/runtime.hpp"

namespace graph_os::fleet {

/// What every connection needs to reach its child.
struct connection_services {
  config::secrets_ptr secrets;
  upstream::opener open_stdio;
  upstream::opener open_remote;
  size_t max_message_bytes = 0;
};

connection_actor start_connection(runtime& system,
                                  std::shared_ptr<const connection_services> services,
                                  connection_setup setup);

} // namespace graph_os::fleet
