#pragma once

#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

std::vector<cli::command> console_commands();

} // namespace graph_os
