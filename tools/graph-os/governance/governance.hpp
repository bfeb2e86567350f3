#pragma once

#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

cli::command audit_command();

cli::command approvals_command();

inline std::vector<cli::command> governance_commands() {
  return {approvals_command(), audit_command()};
}

} // namespace graph_os
