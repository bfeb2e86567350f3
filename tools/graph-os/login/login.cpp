#include "tools/graph-os/login/login.hpp"

#include <spawn.h>
#include <unistd.h>

#include "config/base/text.hpp"
#include "config/catalog_file/catalog_file.hpp"
#include "config/catalog_file/launch.hpp"
#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/login/authorization.hpp"
#include "tools/graph-os/login/redirect.hpp"
#include "transports/fetch/fetch.hpp"
#include "transports/upstream/oauth/credentials.hpp"

namespace graph_os {
namespace {

namespace oauth = upstream::oauth;
using cli::exit_code;
using cli::or_stop;

constexpr auto login_patience = std::chrono::minutes{10};

config::child_entry remote_entry(const config::settings& values, const std::string& name) {
  auto catalog = or_stop(config::load_catalog(values), exit_code::wrong_usage);
  const auto* entry = catalog.find(name);
  if (entry == nullptr) {
    std::vector<std::string_view> names;
    names.reserve(catalog.entries.size());
    for (const auto& other : catalog.entries)
      names.emplace_back(other.name);
    auto near = nearest(name, names, 3);
    throw cli::stop{
        exit_code::wrong_usage,
        fmt::format("the fleet catalog has no entry \"{}\"{}", printable(name),
                    near.empty() ? "" : fmt::format("; did you mean \"{}\"?", near[0]))};
  }
  if (entry->is_stdio() && entry->problem.empty())
    throw cli::stop{exit_code::wrong_usage,
                    fmt::format("\"{}\" is a local program; a login is for an entry with a \"url\"",
                                printable(name))};
  return *entry;
}

/// Failing is no harm, since the address is on the screen too.
void open_browser(const config::settings& values, std::string url) {
  std::string program{config::value_of(values.environment, "BROWSER")};
  if (program.empty())
    program = "xdg-open";
  std::array<char*, 3> words{program.data(), url.data(), nullptr};
  pid_t started = 0;
  posix_spawnp(&started, words[0], nullptr, nullptr, words.data(), environ);
}

oauth::grant sign_in(const cli::arguments& given, const config::settings& values,
                     const config::http_fetcher& fetcher, login::authorization::wish wanted) {
  auto port = given.number("--port", 0);
  if (port > UINT16_MAX)
    throw cli::stop{exit_code::wrong_usage, "--port must be 65535 at most"};
  auto listener = or_stop(login::redirect_listener::open(port));
  wanted.redirect_uri = listener.uri();
  auto run = or_stop(login::authorization::begin(fetcher, wanted));
  fmt::print("Sign in to \"{}\" at this address, in a browser on this machine:\n\n{}\n\n",
             printable(wanted.server), printable(run.url()));
  std::fflush(stdout);
  if (cli::has_terminal() && !given.has("--no-browser"))
    open_browser(values, run.url());
  auto query = or_stop(listener.wait(
      run.redirect_uri(),
      [&](const config::string_map& fields) { return run.is_answered_by(fields); },
      login_patience));
  return or_stop(run.finish(fetcher, query, std::chrono::system_clock::now()));
}

exit_code run_login(const cli::arguments& given) {
  auto values = cli::load_settings();
  auto entry = remote_entry(values, given.get("SERVER"));
  auto shown = printable(entry.name);
  config::secrets secrets{values, make_fetcher()};
  auto child = or_stop(config::resolve(entry, secrets), exit_code::wrong_usage);
  auto name = oauth::grant_name(entry.name, child.url);
  if (given.has("--forget")) {
    bool removed = or_stop(secrets.store().remove(name));
    fmt::print("{} \"{}\".\n", removed ? "Forgot the login to" : "There is no login to", shown);
    return exit_code::fine;
  }
  or_stop(oauth::check_takes_tokens(child), exit_code::wrong_usage);
  if (oauth::names_token_endpoint(child))
    throw cli::stop{exit_code::wrong_usage,
                    fmt::format("\"{}\" uses client credentials, and needs no login", shown)};

  auto earlier = secrets.store().get(name).and_then(oauth::grant::from_text);
  auto made = sign_in(given, values, secrets.fetcher(),
                      {.server = entry.name,
                       .child = child,
                       .more_scope = given.get("--scope"),
                       .earlier = earlier.value_or(oauth::grant{})});
  or_stop(secrets.store().set(name, made.to_text()));
  fmt::print("Logged in to \"{}\".\n", shown);
  if (made.refresh_token.empty() && made.access.renew_at != timestamp::max())
    fmt::print("The server gave no refresh token, so this login lasts until {}.\n",
               to_rfc3339(made.access.renew_at));
  if (entry.isolation != config::isolation::shared)
    fmt::print("A network service uses it only if the entry's \"isolation\" is \"shared\".\n");
  return exit_code::fine;
}

} // namespace

std::vector<cli::command> login_commands() {
  using takes = cli::option::takes;
  return {{"login",
           "Sign in to a remote child that uses OAuth",
           {{"SERVER", "The entry's name in the fleet catalog", takes::one, true},
            {"--scope", "Further scopes to ask for, separated by spaces"},
            {"--port", "The port that the browser comes back to; any free one by default"},
            {"--no-browser", "Only print the address", takes::nothing},
            {"--forget", "Remove the stored login", takes::nothing}},
           run_login}};
}

} // namespace graph_os
