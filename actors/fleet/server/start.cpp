#include "actors/fleet/server/start.hpp"

#include "actors/fleet/server/server.hpp"
#include "actors/runtime/spawn.hpp"

namespace graph_os::fleet {

server_actor start_server(runtime& system, server_setup setup) {
  // Only the actor touches the table, and its next incarnation subscribes again from it.
  return spawn<server>(system, placement::loop, std::move(setup), std::make_shared<watch_table>());
}

} // namespace graph_os::fleet
