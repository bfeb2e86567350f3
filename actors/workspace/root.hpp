#pragma once

#include "config/settings/settings.hpp"

namespace graph_os::workspace {

/// Makes WORKSPACE_ROOT if need be, and returns its real path. Fails when an agent that writes
/// there could change what graph-os trusts or runs, or could read a secret. An error goes on from
/// the setting's name.
expected<std::filesystem::path> prepare_root(const config::settings& values);

} // namespace graph_os::workspace
