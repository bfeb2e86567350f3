#include <unistd.h>

#include "config/base/files.hpp"
#include "config/base/json.hpp"
#include "config/base/text.hpp"
#include "config/secrets/mask.hpp"
#include "config/secrets/secrets.hpp"
#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/setup/commands.hpp"

namespace graph_os::setup {
namespace {

config::secret_store open_store() {
  return config::secrets{cli::load_settings(), nullptr}.store();
}

std::string secret_name(const cli::arguments& given) {
  constexpr std::string_view scheme = "secret://";
  auto name = given.get("NAME");
  return name.starts_with(scheme) ? name.substr(scheme.size()) : name;
}

std::string read_secret_value() {
  if (::isatty(STDIN_FILENO) == 0)
    return config::without_bom_and_newline(cli::or_stop(read_all(STDIN_FILENO, 1 << 20)));
  const char* typed = ::getpass("Secret (not shown): ");
  return typed == nullptr ? "" : typed;
}

cli::exit_code set_secret(const cli::arguments& given) {
  auto store = open_store();
  auto name = secret_name(given);
  cli::or_stop(config::check_secret_name(name), cli::exit_code::wrong_usage);
  // Taken only to refuse it, since the parser's own complaint would repeat it.
  if (given.has("VALUE"))
    throw cli::stop{cli::exit_code::wrong_usage,
                    "give the value on standard input: other users can see a command line"};
  auto value = read_secret_value();
  if (value.empty())
    throw cli::stop{cli::exit_code::wrong_usage, "the value is empty; nothing was stored"};
  cli::or_stop(store.set(name, value));
  if (value.size() < config::mask::shortest_secret)
    log::warning("a secret this short cannot be masked in results and logs");
  fmt::print("Stored secret://{}\n", name);
  return cli::exit_code::fine;
}

cli::exit_code list_secrets(const cli::arguments& given) {
  auto names = cli::or_stop(open_store().list());
  if (given.has("--json"))
    cli::print_json(dump(names, 2));
  else
    for (const auto& name : names)
      fmt::print("{}\n", printable(name));
  return cli::exit_code::fine;
}

cli::exit_code remove_secret(const cli::arguments& given) {
  auto name = secret_name(given);
  cli::or_stop(config::check_secret_name(name), cli::exit_code::wrong_usage);
  if (!cli::or_stop(open_store().remove(name)))
    throw cli::stop{cli::exit_code::failed, fmt::format("there is no secret \"{}\"", name)};
  fmt::print("Removed secret://{}\n", name);
  return cli::exit_code::fine;
}

} // namespace

cli::command secret_command() {
  cli::option name{.name = "NAME", .help = "The name after secret://", .required = true};
  return {.name = "secret",
          .help = "Keep the values of secret:// references",
          .subcommands = {
              {"set",
               "Store a secret, read from standard input or a hidden prompt",
               {name, {"VALUE", "Refused: give it on standard input", cli::option::takes::many}},
               set_secret},
              {"list", "List the names", {cli::json_flag}, list_secrets},
              {"rm", "Remove a secret", {name}, remove_secret},
          }};
}

} // namespace graph_os::setup
