#pragma once

#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

/// init, doctor, import, secret and token.
std::vector<cli::command> setup_commands();

} // namespace graph_os
