#pragma once

#include "actors/interfaces/builtin.hpp"
#include "config/settings/settings.hpp"

namespace graph_os {

/// `workspace_file`, or nothing when WORKSPACE_ROOT is unset. Fails, which calls for exit code 2,
/// when that folder holds the config, the catalog, the state folder or a secret file.
expected<builtin_list> workspace_tools(const config::settings& values);

} // namespace graph_os
