#include <algorithm>

#include "config/base/text.hpp"
#include "config/catalog_file/inspect.hpp"
#include "config/catalog_file/placeholders.hpp"
#include "tools/graph-os/doctor/advice.hpp"
#include "tools/graph-os/doctor/checks.hpp"

namespace graph_os::doctor {
namespace {

/// Long enough for npx or uvx to download a server.
constexpr std::chrono::seconds start_patience{60};

findings examine_variables(config::child_target target, const config::settings& values) {
  static const std::vector<std::string> passed_on{"HOME",  "LOGNAME", "PATH",
                                                  "SHELL", "TERM",    "USER"};
  findings found;
  config::for_each_value(target, [&](std::string_view, std::string& value) {
    for (const auto& part : config::find_placeholders(value))
      if (std::string name{part.name.substr(part.name.starts_with("env://") ? 6 : 0)};
          values.environment.contains(name) && !matches_any(passed_on, name))
        found.push_back(
            {status::warn,
             fmt::format("reads the variable {}, which a desktop client will not pass on", name),
             "Write the value in the catalog, or for a credential use `graph-os secret set` and "
             "a secret:// reference."});
  });
  return found;
}

void add_for_entry(std::string_view name, findings about_it, findings& found) {
  for (auto& one : about_it) {
    one.detail = fmt::format("\"{}\" {}", printable(name), one.detail);
    found.push_back(std::move(one));
  }
}

} // namespace

findings check_fleet(const subject& set_up) {
  if (!set_up.catalog)
    return {{status::fail, set_up.catalog.error().message,
             "Mend the catalog: graph-os does not start with a broken one."}};
  findings found;
  for (const auto& warning : set_up.catalog->warnings)
    found.push_back({status::warn, warning, "Remove the key."});
  for (const auto& name : set_up.catalog->skipped)
    add_for_entry(name,
                  {{status::warn, "is graph-os itself and is skipped",
                    "Remove that entry: the catalog lists children only."}},
                  found);
  config::fleet_catalog sound;
  for (const auto& entry : set_up.catalog->entries) {
    if (entry.disabled)
      continue;
    auto about_it = examine_entry(entry, set_up.values, *set_up.secrets);
    if (!std::ranges::contains(about_it, status::fail, &finding::status))
      sound.entries.push_back(entry);
    add_for_entry(entry.name, std::move(about_it), found);
    if (set_up.is_local_use())
      add_for_entry(entry.name, examine_variables(entry.target, set_up.values), found);
  }
  if (set_up.probe && !sound.entries.empty())
    for (const auto& child : set_up.probe(set_up.values, set_up.secrets, sound, start_patience))
      add_for_entry(child.name, examine_child(*sound.find(child.name), child), found);
  auto count = sound.entries.size();
  found.push_back(
      {status::ok, count == 0 ? "the catalog has no children; `graph-os import FILE` adds some"
                              : fmt::format("{} {} {}", count, count == 1 ? "child" : "children",
                                            set_up.probe ? "started and listed tools"
                                                         : "in order; --live starts each")});
  return found;
}

} // namespace graph_os::doctor
