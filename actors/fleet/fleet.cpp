#include "actors/fleet/fleet.hpp"

#include <utility>

#include "actors/fleet/masking.hpp"
#include "actors/fleet/supervisor.hpp"
#include "actors/runtime/spawn.hpp"

namespace graph_os {

running_fleet start_fleet(runtime& system, const config::settings& values,
                          config::fleet_catalog catalog, fleet_services services) {
  fleet::mask_local_secrets(catalog, values, *services.secrets);
  auto entries =
      fleet::roster_of(std::move(catalog), fleet::listing_cache{values.state_folder}, {});
  published state{std::make_shared<const fleet_state>()};
  auto setup = std::make_shared<const fleet::supervisor_setup>(fleet::supervisor_setup{
      values,
      std::make_shared<const fleet::connection_services>(
          fleet::connection_services{std::move(services.secrets), std::move(services.open_stdio),
                                     std::move(services.open_remote), values.mcp_max_result_bytes}),
      std::move(services.audit), state,
      published{std::make_shared<const fleet::roster>(std::move(entries))},
      services.follows_catalog_file});

  // The supervisor publishes every entry as it starts, and so before it answers anything.
  auto actor = spawn<fleet::supervisor>(system, placement::loop, std::move(setup));
  if (system.threads() == 0)
    system.settle();
  else
    std::ignore =
        wait_for<fleet_report>([&](auto reply) { actor.send(report_fleet{std::move(reply)}); });
  return {std::move(actor), state};
}

} // namespace graph_os
