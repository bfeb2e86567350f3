#pragma once

#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

/// `migrate`.
std::vector<cli::command> migrate_commands();

} // namespace graph_os
