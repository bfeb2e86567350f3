#include "tools/graph-os/cli/command.hpp"

#include <CLI/CLI.hpp>
#include <charconv>

#include "config/base/log_fields.hpp"
#include "config/base/text.hpp"
#include "config/base/version.hpp"
#include "config/secrets/mask.hpp"

namespace graph_os::cli {
namespace {

void declare(CLI::App& app, const command& declared) {
  for (const auto& [name, help, values, required] : declared.options) {
    if (values == option::takes::nothing) {
      app.add_flag(name, help);
      continue;
    }
    auto* added = app.add_option(name, CLI::callback_t{}, help)->required(required);
    if (values == option::takes::many)
      added->expected(1, -1)->allow_extra_args()->take_all();
  }
  app.require_subcommand(declared.run ? 0 : 1, 1);
  for (const auto& inner : declared.subcommands)
    declare(*app.add_subcommand(inner.name, inner.help), inner);
}

exit_code dispatch(const CLI::App& app, const command& declared) {
  std::map<std::string, std::vector<std::string>> given;
  for (const auto& one : declared.options)
    if (const auto* parsed = app.get_option(one.name); parsed->count() > 0)
      given[one.name] = parsed->results();
  for (const auto& inner : declared.subcommands) {
    if (!app.got_subcommand(inner.name))
      continue;
    if (!given.empty())
      throw stop{exit_code::wrong_usage,
                 fmt::format("{} does not go before \"{}\"", given.begin()->first, inner.name)};
    return dispatch(*app.get_subcommand(inner.name), inner);
  }
  return declared.run(arguments{std::move(given)});
}

} // namespace

std::string arguments::get(const std::string& name, const std::string& otherwise) const {
  return has(name) ? given_.at(name).back() : otherwise;
}

std::vector<std::string> arguments::all(const std::string& name) const {
  return has(name) ? given_.at(name) : std::vector<std::string>{};
}

size_t arguments::number(const std::string& name, size_t otherwise) const {
  if (!has(name))
    return otherwise;
  std::string_view text = given_.at(name).back();
  size_t value = 0;
  auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  if (failure != std::errc{} || end != text.end())
    throw stop{exit_code::wrong_usage,
               fmt::format("{} takes a whole number, not \"{}\"", name, text)};
  return value;
}

exit_code run(const command& root, std::vector<std::string> words, const std::string& help_footer) {
  CLI::App app{root.help, root.name};
  app.set_version_flag("--version", fmt::format("graph-os {}", version()));
  declare(app, root);
  app.footer(help_footer);
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
    return dispatch(app, root);
  } catch (const CLI::ParseError& cause) {
    return app.exit(cause) == 0 ? exit_code::fine : exit_code::wrong_usage;
  } catch (const std::exception& cause) {
    std::string message = cause.what();
    config::known_secrets().apply(message);
    if (log::uses_json())
      log::error("{}", message);
    else
      fmt::print(stderr, "graph-os: {}\n", printable(message, "\n"));
    const auto* stopped = dynamic_cast<const stop*>(&cause);
    return stopped ? stopped->code : exit_code::failed;
  }
}

config::settings load_settings(const config::string_map& flags) {
  auto settings =
      or_stop(config::load_settings(config::process_environment(), flags), exit_code::wrong_usage);
  log::set_level(settings.log_level);
  if (settings.log_format == config::log_format::json)
    log::use_json();
  for (const auto& warning : settings.warnings)
    log::warning("{}", warning);
  return settings;
}

} // namespace graph_os::cli
