#include "tools/graph-os/doctor/doctor.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "config/base/json.hpp"
#include "config/base/text.hpp"
#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/setup/commands.hpp"
#include "transports/fetch/fetch.hpp"

namespace graph_os::setup {
namespace {

void print_report(const std::vector<doctor::check_result>& results) {
  for (const auto& result : results) {
    auto head = fmt::format("{:<5} {:<19}", to_string(result.status), result.name);
    for (auto line : split(result.detail, "\n"))
      fmt::print("{:<26}{}\n", std::exchange(head, ""), printable(line));
    for (auto line : split(result.remediation, "\n"))
      fmt::print("{:<26}-> {}\n", "", printable(line));
  }
  fmt::print("\n{}\n", doctor::overall_status(results));
}

void print_json_report(const std::vector<doctor::check_result>& results) {
  json report{{"status", doctor::overall_status(results)}, {"checks", json::array()}};
  for (const auto& result : results)
    report["checks"].push_back({{"name", result.name},
                                {"status", to_string(result.status)},
                                {"detail", result.detail},
                                {"remediation", result.remediation}});
  cli::print_json(dump(report, 2));
}

std::vector<std::string> chosen_checks(const cli::arguments& given) {
  auto known = doctor::check_names();
  std::vector<std::string> chosen;
  for (const auto& word : given.all("--only")) {
    for (auto name : split(word, ", ")) {
      if (!std::ranges::contains(known, name))
        throw cli::stop{cli::exit_code::wrong_usage,
                        fmt::format("there is no check \"{}\"; the checks are {}", name,
                                    fmt::join(known, ", "))};
      chosen.emplace_back(name);
    }
  }
  return chosen;
}

cli::exit_code run_doctor(const cli::arguments& given) {
  doctor::options wanted{chosen_checks(given)};
  if (given.has("--live")) {
    wanted.fetcher = make_fetcher();
    wanted.probe = probe_fleet;
  }
  // What the fleet logs has paths and endpoints, and people paste both streams.
  log::set_level(log::level::error);
  auto loaded = config::load_settings(
      config::process_environment(),
      {{"MCP_TRANSPORT", given.get("--transport")}, {"MCP_HOST", given.get("--host")}});
  auto results = doctor::run_checks(loaded, wanted, std::chrono::system_clock::now());
  if (given.has("--json"))
    print_json_report(results);
  else
    print_report(results);
  return doctor::overall_status(results) == "unhealthy" ? cli::exit_code::failed
                                                        : cli::exit_code::fine;
}

} // namespace

cli::command doctor_command() {
  return {"doctor",
          "Check the set-up, and say how to mend what is wrong",
          {{"--only", fmt::format("Some of: {}", fmt::join(doctor::check_names(), ", ")),
            cli::option::takes::many},
           {"--live", "Also contact the provider and the vault, and start each child",
            cli::option::takes::nothing},
           {"--transport", "Check for serving this transport"},
           {"--host", "Check for listening on this address"},
           cli::json_flag},
          run_doctor};
}

} // namespace graph_os::setup
