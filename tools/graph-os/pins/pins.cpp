#include "tools/graph-os/pins/pins.hpp"

#include "actors/catalog/pins/difference.hpp"
#include "actors/catalog/pins/review.hpp"
#include "config/base/text.hpp"
#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/service/desk.hpp"

namespace graph_os {
namespace {

/// The pins that SERVER and TOOL select.
std::vector<pin> selected(pin_store& store, const cli::arguments& typed) {
  auto pins = cli::or_stop(store.list());
  std::erase_if(pins, [&](const pin& one) {
    return one.server != typed.get("SERVER", one.server) || one.tool != typed.get("TOOL", one.tool);
  });
  if (pins.empty() && typed.has("SERVER"))
    throw cli::stop{cli::exit_code::failed,
                    "no such server or tool is pinned; `graph-os pins list` shows those that are"};
  return pins;
}

std::vector<pin> pending(pin_store& store, const cli::arguments& typed) {
  auto pins = selected(store, typed);
  std::erase_if(pins, [](const pin& one) { return !one.pending(); });
  return pins;
}

void print_difference(const pin& one) {
  fmt::print("{} {}: {}{}\n", printable(one.server), printable(one.tool), state_of(one),
             one.tier_held ? "; it now calls itself read-only, which is not believed" : "");
  for (const auto& [path, before, after] : differences(one.definition, one.seen_definition)) {
    fmt::print("  {}\n", printable(path));
    if (!before.empty())
      fmt::print("    - {}\n", printable(before));
    if (!after.empty())
      fmt::print("    + {}\n", printable(after));
  }
}

cli::exit_code list_pins(const cli::arguments& typed) {
  pin_store store{desk{}.engine};
  auto pins = selected(store, typed);
  cli::table rows{{"SERVER", "TOOL", "STATE", "FINGERPRINT"}};
  for (const auto& one : pins)
    rows.push_back(
        {one.server, one.tool, std::string{state_of(one)}, one.fingerprint.substr(0, 16)});
  if (typed.has("--json"))
    cli::print_json(pins_to_json(pins));
  else
    cli::print_table(rows);
  return cli::exit_code::fine;
}

cli::exit_code show_differences(const cli::arguments& typed) {
  pin_store store{desk{}.engine};
  auto pins = pending(store, typed);
  if (typed.has("--json"))
    cli::print_json(pins_to_json(pins));
  else if (pins.empty())
    fmt::print("No tool differs from its pin.\n");
  else
    std::for_each(pins.begin(), pins.end(), print_difference);
  return cli::exit_code::fine;
}

cli::exit_code accept_changes(const cli::arguments& typed) {
  desk own;
  pin_store store{own.engine};
  auto pins = pending(store, typed);
  for (const auto& one : pins) {
    print_difference(one);
    cli::or_stop(accept_audited(store, one, own.audit, own.caller, "cli"));
  }
  fmt::print("Accepted {} {}.\n", pins.size(), pins.size() == 1 ? "change" : "changes");
  return cli::exit_code::fine;
}

} // namespace

std::vector<cli::command> pins_commands() {
  cli::option server{"SERVER", "Only this entry of the fleet catalog"};
  cli::option tool{"TOOL", "Only this tool, by its server's own name for it"};
  return {{.name = "pins",
           .help = "Review tools whose definitions have changed",
           .subcommands = {
               {"list", "List the pinned tools", {server, tool, cli::json_flag}, list_pins},
               {"diff", "Show what has changed", {server, tool, cli::json_flag}, show_differences},
               {"accept", "Accept the changes", {server, tool}, accept_changes},
           }}};
}

} // namespace graph_os
