#include "config/settings/settings.hpp"

#include <pwd.h>
#include <unistd.h>

#include "config/base/files.hpp"
#include "config/base/text.hpp"
#include "config/settings/lenient_json.hpp"
#include "config/settings/reference.hpp"
#include "config/settings/table.hpp"
#include "config/settings/values.hpp"

namespace graph_os::config {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view child_prefix = "MCP_CHILD_";

fs::path working_folder() {
  std::error_code ignored;
  return fs::current_path(ignored);
}

expected<fs::path> find_folder(const string_map& environment, std::string_view own_variable,
                               std::string_view xdg_variable, std::string_view under_home,
                               std::string_view name) {
  if (auto own = value_of(environment, own_variable); !own.empty())
    return absolute_path(own, working_folder(), environment);
  // The XDG specification says to ignore a relative path.
  if (auto xdg = value_of(environment, xdg_variable); xdg.starts_with('/'))
    return fs::path{xdg} / name;
  auto home = value_of(environment, "HOME");
  if (const auto* account = home.empty() ? getpwuid(getuid()) : nullptr)
    home = account->pw_dir;
  if (home.empty())
    return fail("there is no home folder; set HOME or {}", own_variable);
  return working_folder() / home / under_home / name;
}

void apply_defaults(settings& values) {
  for (const auto& row : settings_table())
    if (!row.default_text.empty())
      row.read(row.default_text, values.config_folder, values).value();
}

/// Empty text leaves a setting unset, as a template or a compose file does with what it lacks.
bool is_blank(const json& value) {
  return value.is_null() || (value.is_string() && trim(value.get<std::string>()).empty());
}

expected<json> read_config_file(settings& values) {
  std::error_code ignored;
  // A dangling link is a file that was meant to be there.
  if (fs::symlink_status(values.config_file(), ignored).type() == fs::file_type::not_found)
    return json::object();
  auto file = read_file(values.config_file(), 4 << 20).and_then(parse_lenient);
  if (!file)
    return fail("config.json: {}", file.error().message);
  if (!file->is_object())
    return fail("config.json: line 1, column 1: it must be one JSON object");

  auto plain = json::object();
  for (const auto& [key, value] : file->items()) {
    if (!lower(key).starts_with(lower(child_prefix)))
      plain[key] = value;
    else if (!is_blank(value))
      values.mcp_child[to_upper(key.substr(child_prefix.size()))] =
          read_text(value).value_or(dump(value));
  }
  std::vector<std::string_view> names;
  for (const auto& row : settings_table())
    names.push_back(row.name);
  std::vector<std::string> unknown;
  auto members = known_members(plain, names, unknown);
  if (!members)
    return fail("config.json {}", members.error().message);
  for (const auto& key : unknown) {
    // Without its identity settings the process would quietly run as the local one.
    if (const auto& nested = member(plain, key); nested.is_object())
      for (auto name : names)
        if (nested.contains(name))
          return fail("config.json has {} inside \"{}\"; settings go at the top level", name, key);
    values.warnings.push_back(fmt::format("config.json: \"{}\" is no setting and is ignored", key));
  }
  return members;
}

} // namespace

expected<settings> locate_folders(const string_map& environment) {
  settings values{.environment = environment};
  auto found =
      store(values.config_folder, find_folder(environment, "AGENT_UTILITIES_CONFIG_DIR",
                                              "XDG_CONFIG_HOME", ".config", "agent-utilities"));
  if (found)
    found = store(values.state_folder, find_folder(environment, "AGENT_UTILITIES_DATA_DIR",
                                                   "XDG_STATE_HOME", ".local/state", "graph-os"));
  if (!found)
    return fail(found.error());
  apply_defaults(values);
  return values;
}

expected<settings> load_settings(const string_map& environment, const string_map& flags) {
  auto values = locate_folders(environment);
  auto file = values.and_then(read_config_file);
  if (!file)
    return fail(file.error());
  auto here = working_folder();
  for (const auto& row : settings_table()) {
    const std::array<std::pair<std::string_view, json>, 3> layers{{
        {"flag", value_of(flags, row.name)},
        {"environment", value_of(environment, row.name)},
        {"file", member(*file, row.name)},
    }};
    for (const auto& [origin, value] : layers) {
      if (is_blank(value))
        continue;
      if (auto read = row.read(value, origin == "file" ? values->config_folder : here, *values);
          !read)
        return fail("{} (from the {}) {}", row.name, origin == "file" ? "config file" : origin,
                    read.error().message);
      values->origins.emplace(row.name, origin);
      break;
    }
  }
  for (const auto& [name, value] : environment) {
    if (name.starts_with(child_prefix) && !trim(value).empty()) {
      values->mcp_child[name.substr(child_prefix.size())] = value;
      values->origins[name] = "environment";
    }
  }
  return values;
}

settings default_settings(const fs::path& folder) {
  settings values{.config_folder = folder / "config", .state_folder = folder / "state"};
  apply_defaults(values);
  return values;
}

std::vector<setting_description> describe_settings() {
  return {settings_table().begin(), settings_table().end()};
}

string_map secret_references(const settings& values) {
  string_map references;
  for (const auto& row : settings_table())
    if (row.reference != nullptr && !(values.*row.reference).empty())
      references.emplace(row.name, values.*row.reference);
  if (values.kg_identity_oauth2)
    references.emplace("KG_IDENTITY_OAUTH2", values.kg_identity_oauth2->client_secret);
  return references;
}

} // namespace graph_os::config
