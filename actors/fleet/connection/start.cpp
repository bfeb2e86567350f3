#include "actors/fleet/connection/start.hpp"

#include "actors/fleet/connection/connection.hpp"
#include "actors/runtime/spawn.hpp"

namespace graph_os::fleet {

connection_actor start_connection(runtime& system,
                                  std::shared_ptr<const connection_services> services,
                                  connection_setup setup) {
  return spawn<connection>(system, placement::loop, std::move(services), std::move(setup));
}

} // namespace graph_os::fleet
