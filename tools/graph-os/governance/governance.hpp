#pragma once

#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

cli::command audit_command();

cli::command approvals_command();

cli::command tasks_command();

/// Prints audit records, which are JSON text, as `audit list` does.
void print_records(const std::vector<std::string>& records);

inline std::vector<cli::command> governance_commands() {
  return {approvals_command(), audit_command(), tasks_command()};
}

} // namespace graph_os
