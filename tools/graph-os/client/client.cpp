#include "tools/graph-os/client/client.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "actors/protocol/outcome.hpp"
#include "config/base/files.hpp"
#include "config/base/text.hpp"
#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/client/gateway.hpp"

namespace graph_os {
namespace {

using takes = cli::option::takes;

std::string cell(const json& row, std::string_view key) {
  const auto& value = member(row, key);
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : dump(value);
}

std::string one_line(std::string_view text) {
  return shortened(fmt::format("{}", fmt::join(split(text, " \t\r\n"), " ")), 120);
}

/// The names of a hit's required arguments.
std::string required_of(const json& hit) {
  std::vector<std::string> names;
  for (const auto& name : member(member(hit, "inputSchema"), "required"))
    names.push_back(name.is_string() ? name.get<std::string>() : dump(name));
  return hit.contains("inputSchema") ? shortened(fmt::format("{}", fmt::join(names, ", ")), 30)
                                     : "?";
}

std::string server_names(gateway& service) {
  auto catalog = service.data("list_catalog", json::object());
  std::vector<std::string> names;
  for (const auto& server : member(catalog, "servers"))
    names.push_back(printable(cell(server, "server")));
  if (member(catalog, "next_cursor").is_string())
    names.emplace_back("…");
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

cli::exit_code find(const cli::arguments& typed) {
  auto service = open_gateway(typed);
  auto found =
      service->data("find_tools", {{"query", fmt::format("{}", fmt::join(typed.all("QUERY"), " "))},
                                   {"top_k", typed.number("--top", 8)}});
  if (typed.has("--json")) {
    cli::print_json(dump(found, 2));
    return cli::exit_code::fine;
  }
  cli::table rows{{"TOOL", "TIER", "NEEDS", "DESCRIPTION"}};
  for (const auto& hit : member(found, "results"))
    rows.push_back({cell(hit, "prefixed_name"), cell(hit, "tier"), required_of(hit),
                    one_line(cell(hit, "description"))});
  if (rows.size() > 1)
    cli::print_table(rows);
  if (member(found, "good_match") != true)
    fmt::print("No tool matches{}. Servers: {}\n", rows.size() > 1 ? " well" : "",
               server_names(*service));
  for (const auto& missing : member(found, "unavailable").items())
    fmt::print(stderr, "{} is unavailable: {}\n", printable(missing.key()),
               printable(string_member(member(found, "unavailable"), missing.key())));
  return cli::exit_code::fine;
}

std::string_view field(const wire::payload& result, std::string_view key) {
  return wire::object{wire::object{result.text()}["structuredContent"]}[key];
}

/// What the table has no room for: a catalog that did not load, and what failing children printed.
void print_troubles(const json& status) {
  if (auto problem = string_member(status, "catalog_error"); !problem.empty())
    fmt::print("\nThe catalog was not reloaded, so the fleet is as it was: {}\n",
               printable(problem));
  for (const auto& server : member(status, "servers")) {
    const auto& lines = member(server, "stderr");
    if (lines.empty() || cell(server, "last_error").empty() || cell(server, "state") == "ready")
      continue;
    fmt::print("\n{} last printed:\n", printable(cell(server, "server")));
    for (const auto& line : lines)
      fmt::print("  {}\n", printable(line.is_string() ? line.get<std::string>() : dump(line)));
  }
}

cli::exit_code call(const cli::arguments& typed) {
  auto arguments = typed.get("JSON", "{}");
  if (arguments == "-")
    arguments = cli::or_stop(read_all(STDIN_FILENO, 1 << 30));
  auto fault = wire::check(arguments, wire::duplicate_keys::refuse);
  if (fault || !wire::is_object(trim(arguments)))
    throw cli::stop{
        cli::exit_code::wrong_usage,
        fmt::format("the arguments must be a JSON object{}", fault ? ": " + fault->message : "")};
  auto service = open_gateway(typed);
  auto result = service->call(typed.get("TOOL"), arguments);
  bool failed = mcp::result{result}.is_error();
  auto tool = typed.get("TOOL").starts_with("call_")
                  ? wire::to_string(wire::object{trim(arguments)}["name"])
                  : typed.get("TOOL");
  if (!failed && (tool == "submit_task" || tool == "resume_task" || tool == "cancel_task") &&
      service->run_tasks()) {
    result =
        service->call("get_task", wire::writer{}.raw("task_id", field(result, "task_id")).finish());
    failed = wire::equals(field(result, "status"), "failed");
  }
  if (typed.has("--json")) {
    cli::print_json(result.text());
  } else {
    // A pipe or a file gets the text as it is; a terminal must not act on it.
    auto text = service->whole_text(result, tool != "read_result");
    bool shown = ::isatty(STDOUT_FILENO) == 1;
    fmt::print("{}{}", shown ? printable(text, "\n\t") : text,
               shown && !text.ends_with('\n') ? "\n" : "");
  }
  return failed ? cli::exit_code::failed : cli::exit_code::fine;
}

cli::exit_code show_fleet(const cli::arguments& typed) {
  auto service = open_gateway(typed);
  // The listing waits for children that have never been seen; the status does not.
  auto catalog = service->data("list_catalog", json::object());
  auto status = service->data("multiplexer_status", json::object());
  status["bytes_spared"] = member(catalog, "bytes_spared");
  for (auto& server : status["servers"])
    for (const auto& listed : member(catalog, "servers"))
      if (member(listed, "server") == member(server, "server"))
        server["tool_count"] = member(listed, "tool_count");
  if (typed.has("--json")) {
    cli::print_json(dump(status, 2));
    return cli::exit_code::fine;
  }
  cli::table rows{{"SERVER", "STATE", "TOOLS", "BREAKER", "IN FLIGHT", "QUEUED", "LAST ERROR"}};
  for (const auto& server : member(status, "servers")) {
    rows.emplace_back();
    for (const auto* key :
         {"server", "state", "tool_count", "breaker", "in_flight", "queued", "last_error"})
      rows.back().push_back(cell(server, key));
  }
  cli::print_table(rows);
  fmt::print("\n{} tools; a client is spared {} bytes of their definitions.\n",
             printable(cell(catalog, "total_tools")), printable(cell(catalog, "bytes_spared")));
  print_troubles(status);
  return cli::exit_code::fine;
}

} // namespace

std::vector<cli::command> client_commands() {
  return {
      {"find",
       "Search the fleet's tools",
       {{"QUERY", "What the tool should do", takes::many, true},
        {"--top", "How many to show (8)"},
        url_option,
        cli::json_flag},
       find},
      {"call",
       "Call a tool through the governed path",
       {{"TOOL", "Its name, as find prints it", takes::one, true},
        {"JSON", "Its arguments as a JSON object, or - to read them from standard input"},
        url_option,
        cli::json_flag},
       call},
      {"fleet", "Show how each child is doing", {url_option, cli::json_flag}, show_fleet},
  };
}

} // namespace graph_os
