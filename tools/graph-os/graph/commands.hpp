#pragma once

#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

/// `graph query`, `graph import` and `graph export`.
std::vector<cli::command> graph_commands();

} // namespace graph_os
