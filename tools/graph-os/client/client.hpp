#pragma once

#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

/// find, call and fleet.
std::vector<cli::command> client_commands();

} // namespace graph_os
