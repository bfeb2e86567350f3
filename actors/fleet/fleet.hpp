#pragma once

#include "actors/interfaces/audit.hpp"
#include "actors/interfaces/builtin.hpp"
#include "actors/interfaces/link.hpp"
#include "actors/runtime/runtime.hpp"
#include "config/catalog_file/catalog_file.hpp"

namespace graph_os {

/// What the fleet needs from the rest of the process.
struct fleet_services {
  config::secrets_ptr secrets;
  upstream::opener open_stdio;
  upstream::opener open_remote;
  audit_actor audit;

  /// False for a trial of some entries, which a reload would replace with the whole file.
  bool follows_catalog_file = true;
};

struct running_fleet {
  fleet_actor actor;
  published<fleet_state> state;
};

/// Starts the supervisor of the children in `catalog`. Blocks while it reads the catalog cache, so
/// that the first state already holds every listing that an earlier run saw.
running_fleet start_fleet(runtime& system, const config::settings& values,
                          config::fleet_catalog catalog, fleet_services services);

/// `multiplexer_status`.
builtin_list fleet_tools(fleet_actor fleet);

} // namespace graph_os
