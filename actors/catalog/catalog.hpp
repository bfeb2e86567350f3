#pragma once

#include "actors/interfaces/audit.hpp"
#include "actors/interfaces/builtin.hpp"
#include "actors/runtime/runtime.hpp"
#include "actors/storage/storage.hpp"
#include "config/secrets/secrets.hpp"

namespace graph_os {

struct catalog_service {
  catalog_actor actor;

  /// Holds the built-ins from the start.
  published<catalog_snapshot> snapshots;
};

/// `builtins` are all of them, `discovery_tools` included. `engine` keeps the pins and the tools'
/// vectors; `secrets` is needed only for EMBEDDINGS_URL.
catalog_service start_catalog(runtime& system, const config::settings& settings,
                              builtin_list builtins, published<fleet_state> fleet,
                              storage::engine_ptr engine, audit_actor audit,
                              config::secrets_ptr secrets = nullptr);

/// find_tools, list_catalog, load_tools, unload_tools and get_tool_schema.
builtin_list discovery_tools(const config::settings& settings);

} // namespace graph_os
