#include <algorithm>
#include <utility>

#include "config/base/files.hpp"
#include "config/base/text.hpp"
#include "config/settings/json_edit.hpp"
#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/doctor/advice.hpp"
#include "tools/graph-os/server_lists/merge.hpp"
#include "tools/graph-os/setup/commands.hpp"
#include "transports/fetch/fetch.hpp"

namespace graph_os::setup {
namespace {

using import_report = std::vector<server_lists::merged_server>;

constexpr std::chrono::seconds import_patience{20};

server_lists::server_list read_source(const std::string& name, const config::settings& values) {
  auto file = config::absolute_path(name, std::filesystem::current_path(), values.environment);
  if (std::error_code ignored; equivalent(file, values.mcp_config, ignored))
    throw cli::stop{cli::exit_code::wrong_usage, "that file is the fleet catalog itself"};
  auto list = read_file(file, 256 << 20).and_then([&](const std::string& text) {
    return server_lists::parse_list(text, file, config::value_of(values.environment, "HOME"));
  });
  if (!list)
    throw cli::stop{cli::exit_code::wrong_usage, fmt::format("{}: {}", name, list.error().message)};
  return std::move(*list);
}

void add_needs(const doctor::findings& found, server_lists::merged_server& server) {
  for (const auto& one : found)
    server.needs.push_back(fmt::format("It {}. {}", one.detail, one.remediation));
}

/// Only a child's own listing shows whether it needs a login or `tiers`, hence `start`.
void find_needs(import_report& report, const config::settings& values,
                const config::secrets_ptr& secrets, bool start) {
  auto catalog = cli::or_stop(config::load_catalog(values), cli::exit_code::wrong_usage);
  config::fleet_catalog to_start;
  std::map<std::string, server_lists::merged_server*> added;
  for (auto& server : report) {
    const auto* entry = catalog.find(server.name);
    if (server.result != server_lists::merge_result::added || entry == nullptr || entry->disabled)
      continue;
    auto found = doctor::examine_entry(*entry, values, *secrets);
    add_needs(found, server);
    added[server.name] = &server;
    if (!std::ranges::contains(found, doctor::status::fail, &doctor::finding::status))
      to_start.entries.push_back(*entry);
  }
  if (!start || to_start.entries.empty())
    return;
  std::ranges::sort(to_start.entries, {}, &config::child_entry::name);
  fmt::print(stderr, "Starting each new server once, to see what it needs...\n");
  for (const auto& child : probe_fleet(values, secrets, to_start, import_patience))
    add_needs(doctor::examine_child(*to_start.find(child.name), child), *added.at(child.name));
}

void print_import(const import_report& report) {
  for (const auto& server : report) {
    fmt::print("{:<9} {}\n", to_string(server.result), printable(server.name));
    for (const auto& note : server.notes)
      fmt::print("{:<12}{}\n", "", printable(note));
  }
  const auto* heading = "\nStill needed:\n";
  for (const auto& server : report)
    for (const auto& need : server.needs)
      fmt::print("{}  {}: {}\n", std::exchange(heading, ""), printable(server.name),
                 printable(need));
  bool left_behind = std::ranges::any_of(report, [](const auto& server) {
    return server.result == server_lists::merge_result::conflict ||
           server.result == server_lists::merge_result::invalid;
  });
  fmt::print("\nThis entry replaces the list in your client{}:\n{}\n",
             left_behind ? ", but for the servers marked conflict or invalid" : "", launcher_entry);
}

void print_json_import(const import_report& report) {
  json result{{"servers", json::array()}, {"launcher", json::parse(launcher_entry)}};
  for (const auto& server : report)
    result["servers"].push_back({{"name", server.name},
                                 {"result", to_string(server.result)},
                                 {"notes", server.notes},
                                 {"needs", server.needs}});
  cli::print_json(dump(result, 2));
}

cli::exit_code run_import(const cli::arguments& given) {
  auto values = cli::load_settings();
  log::set_level(log::level::error);
  auto list = read_source(given.get("FILE"), values);
  auto secrets = std::make_shared<config::secrets>(values, make_fetcher());
  create_catalog(values);
  cli::or_stop(config::load_catalog(values), cli::exit_code::wrong_usage);
  import_report report;
  auto edited = config::edit_file(values.mcp_config, [&](std::string_view before) {
    std::string text{before};
    return server_lists::merge(list, text, *secrets).transform([&](import_report merged) {
      report = std::move(merged);
      return text;
    });
  });
  if (!edited)
    throw cli::stop{cli::exit_code::failed,
                    "the fleet catalog was not changed: " + edited.error().message};
  find_needs(report, values, secrets, !given.has("--no-start"));
  if (given.has("--json"))
    print_json_import(report);
  else
    print_import(report);
  return cli::exit_code::fine;
}

} // namespace

cli::command import_command() {
  return {"import",
          "Copy a client's server list into the fleet catalog",
          {{.name = "FILE",
            .help = "The list of Claude Desktop or Code, Cursor, VS Code, Gemini CLI or Codex",
            .required = true},
           {"--no-start", "Do not start the new servers to see what they need",
            cli::option::takes::nothing},
           cli::json_flag},
          run_import};
}

} // namespace graph_os::setup
