#include "tools/graph-os/console/command.hpp"

#include <unistd.h>
#include <csignal>
#include <thread>

#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/service/service.hpp"
#include "tools/graph-os/service/signals.hpp"
#include "transports/http/console/local.hpp"

namespace graph_os {
namespace {

/// The link goes to the terminal, never to an output that a program could be reading.
void show_link(console::local_console& served) {
  fmt::print(stderr,
             "Open this link, which works once:\n\n  {}\n\n"
             "Press Enter for another, or Ctrl-C to stop.\n",
             served.new_link());
}

cli::exit_code run_console(const cli::arguments& typed) {
  auto port = typed.number("--port", 0);
  if (port > UINT16_MAX)
    throw cli::stop{cli::exit_code::wrong_usage, "--port must be at most 65535"};
  if (!cli::has_terminal())
    throw cli::stop{cli::exit_code::failed,
                    "the console can approve calls, so a person must start it in a terminal"};
  service running{cli::load_settings({{"MCP_TRANSPORT", "stdio"}})};
  auto person = cli::or_stop(running.identity->current(running.system().wall_time()));
  std::shared_ptr served = cli::or_stop(console::start_local(
      running.console_sources(), running.approvals, *person, static_cast<uint16_t>(port)));
  stop_signal stop{running.system(), [] { std::raise(SIGTERM); }};
  show_link(*served);
  std::thread{[stop, weak = std::weak_ptr{served}] {
    for (char typed_now = 0; read(STDIN_FILENO, &typed_now, 1) == 1;)
      if (auto alive = weak.lock(); alive && typed_now == '\n')
        show_link(*alive);
    stop.raise();
  }}.detach();
  stop.wait();
  return cli::exit_code::fine;
}

} // namespace

std::vector<cli::command> console_commands() {
  return {{"console",
           "Open the web console for this machine's state folder",
           {{"--port", "The port on 127.0.0.1 (default: a free one)"}},
           run_console}};
}

} // namespace graph_os
