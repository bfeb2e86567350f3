#pragma once

#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

/// `graph-os` without a subcommand: serves until the client leaves or a signal ends it.
cli::command serve_command();

} // namespace graph_os
