#pragma once

#include "config/settings/settings.hpp"

namespace graph_os::workspace {

/// Fails when an agent that writes in WORKSPACE_ROOT could change what graph-os trusts or runs, or
/// could read a secret. An error goes on from the setting's name.
expected<void> check_root(const config::settings& values);

/// Checks WORKSPACE_ROOT, makes it if need be, and returns its real path.
expected<std::filesystem::path> prepare_root(const config::settings& values);

} // namespace graph_os::workspace
