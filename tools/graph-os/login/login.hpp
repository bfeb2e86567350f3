#pragma once

#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

/// `graph-os login SERVER`.
std::vector<cli::command> login_commands();

} // namespace graph_os
