#pragma once

#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

/// `audit` and `approvals`.
std::vector<cli::command> governance_commands();

} // namespace graph_os
