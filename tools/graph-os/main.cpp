#include <csignal>
#include <cstdlib>

#include "tools/graph-os/client/client.hpp"
#include "tools/graph-os/console/command.hpp"
#include "tools/graph-os/governance/governance.hpp"
#include "tools/graph-os/graph/commands.hpp"
#include "tools/graph-os/login/login.hpp"
#include "tools/graph-os/migrate/migrate.hpp"
#include "tools/graph-os/pins/pins.hpp"
#include "tools/graph-os/service/serve.hpp"
#include "tools/graph-os/setup/setup.hpp"

namespace graph_os {
namespace {

cli::command all_commands() {
  auto root = serve_command();
  for (const auto& some : {
           setup_commands(),
           client_commands(),
           console_commands(),
           login_commands(),
           governance_commands(),
           graph_commands(),
           pins_commands(),
           migrate_commands(),
       })
    root.subcommands.insert(root.subcommands.end(), some.begin(), some.end());
  return root;
}

std::string settings_help() {
  std::string text = "Settings, from the environment or config.json:\n";
  for (const auto& setting : config::describe_settings())
    text += fmt::format("  {:<31} {}\n", setting.name, setting.help);
  return text;
}

} // namespace
} // namespace graph_os

int main(int count, char** words) {
  using namespace graph_os;
  // A closed pipe or a full disk is an error of that one write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::vector<std::string> typed{words + 1, words + count};
  if (std::filesystem::path{words[0]}.filename() == "agent-utilities-doctor")
    typed.insert(typed.begin(), "doctor");
  auto code = cli::run(all_commands(), std::move(typed), settings_help());
  if (std::fflush(stdout) != 0 && code == cli::exit_code::fine)
    code = cli::exit_code::failed;
  // The runtime's threads may still be running, so static objects must stay as they are.
  std::quick_exit(static_cast<int>(code));
}
