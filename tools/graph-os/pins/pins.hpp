#pragma once

#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

/// `pins list`, `pins diff` and `pins accept`.
std::vector<cli::command> pins_commands();

} // namespace graph_os
