#include <fmt/format.h>

#include "actors/workspace/root.hpp"
#include "tools/graph-os/doctor/checks.hpp"

namespace graph_os::doctor {
namespace {

/// The variables that change where a process started with HOME alone would look.
std::vector<std::string> folder_overrides(const config::settings& values) {
  std::vector<std::string> names;
  auto usual =
      config::locate_folders({{"HOME", std::string{config::value_of(values.environment, "HOME")}}});
  auto compare = [&](std::filesystem::path config::settings::* folder, const char* own,
                     const char* xdg) {
    if (usual && (*usual).*folder / "" != values.*folder / "")
      names.emplace_back(config::value_of(values.environment, own).empty() ? xdg : own);
  };
  compare(&config::settings::config_folder, "AGENT_UTILITIES_CONFIG_DIR", "XDG_CONFIG_HOME");
  compare(&config::settings::state_folder, "AGENT_UTILITIES_DATA_DIR", "XDG_STATE_HOME");
  return names;
}

void check_desktop_environment(const config::settings& values, findings& found) {
  auto names = folder_overrides(values);
  for (const auto& [name, origin] : values.origins)
    if (origin == "environment")
      names.push_back(name);
  for (const auto& [name, reference] : config::secret_references(values))
    if (reference.starts_with("env://"))
      names.push_back(reference.substr(6));
  if (!names.empty())
    found.push_back(
        {status::warn,
         fmt::format("a desktop client will not pass on {}, so the graph-os that it starts would "
                     "be set up differently",
                     fmt::join(names, ", ")),
         "Use the usual folders and config.json, or repeat the variables under \"env\" in the "
         "client's launcher entry."});
}

} // namespace

findings check_config(const subject& set_up) {
  const auto& values = set_up.values;
  std::error_code ignored;
  findings found{
      {status::ok, fmt::format("the {} profile, {}", to_string(values.deployment_profile),
                               exists(values.config_file(), ignored) ? "from a valid config file"
                                                                     : "with no config file")}};
  for (const auto& warning : values.warnings)
    found.push_back(
        {status::warn, warning, "Remove the key; `graph-os --help` lists the settings."});
  if (!values.workspace_root.empty()) {
    if (auto safe = workspace::check_root(values); !safe)
      found.push_back({status::fail, "WORKSPACE_ROOT " + safe.error().message,
                       "Point WORKSPACE_ROOT at a folder that holds nothing of graph-os's own."});
  }
  if (set_up.is_local_use())
    check_desktop_environment(values, found);
  return found;
}

} // namespace graph_os::doctor
