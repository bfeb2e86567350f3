#include "tools/graph-os/setup/setup.hpp"

#include "tools/graph-os/setup/commands.hpp"

namespace graph_os {

std::vector<cli::command> setup_commands() {
  return {setup::init_command(), setup::doctor_command(), setup::import_command(),
          setup::secret_command(), setup::token_command()};
}

} // namespace graph_os
