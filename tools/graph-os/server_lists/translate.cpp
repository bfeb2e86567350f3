#include "tools/graph-os/server_lists/translate.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "config/base/text.hpp"
#include "config/catalog_file/catalog_file.hpp"
#include "config/catalog_file/inspect.hpp"
#include "config/catalog_file/keys.hpp"
#include "config/catalog_file/placeholders.hpp"
#include "config/settings/values.hpp"

namespace graph_os::server_lists {
namespace {

/// Folded keys of clients, and ours for them. Nothing that grants or widens anything is here: a
/// list that came with a repository must not consent for its reader.
const config::string_map same_meaning{
    {"command", "command"},
    {"args", "args"},
    {"cwd", "cwd"},
    {"url", "url"},
    {"httpurl", "url"},
    {"serverurl", "url"},
    {"type", "type"},
    {"transport", "type"},
    {"transporttype", "type"},
    {"description", "description"},
    {"disabled", "disabled"},
    {"enabledtools", "enabledTools"},
    {"includetools", "enabledTools"},
    {"disabledtools", "disabledTools"},
    {"excludetools", "disabledTools"},
    {"startuptimeoutsec", "initialization_timeout"},
    {"tooltimeoutsec", "call_timeout"},
};

const std::vector<std::string> consent_keys{"autoapprove", "alwaysallow", "trust", "preapproved",
                                            "*approvalmode"};

/// Leaving out a mistyped key could turn on a server or a tool that its owner meant to be off.
expected<void> check_spelling(const json& entry) {
  // Clients' own keys that happen to lie near one of ours.
  static const std::vector<std::string> lookalikes{"tools", "auth", "dev", "tags", "id"};
  std::vector<std::string_view> names{"enabled", "includeTools", "excludeTools"};
  for (const auto& key : config::entry_keys())
    names.push_back(key.name);
  if (!entry.is_object())
    return {};
  for (const auto& [written, value] : entry.items()) {
    auto key = config::folded(trim(written));
    if (same_meaning.contains(key) || matches_any(lookalikes, key) ||
        std::ranges::contains(names, key, config::folded))
      continue;
    std::vector<std::string> unknown;
    if (auto known = config::known_members(json::object({{written, true}}), names, unknown); !known)
      return fail("it {}", known.error().message);
  }
  return {};
}

json translate_oauth(const json& written) {
  static const config::string_map keys{{"clientid", "client_id"},
                                       {"clientsecret", "client_secret"},
                                       {"scopes", "scope"},
                                       {"scope", "scope"}};
  auto oauth = json::object();
  for (const auto& [key, value] : written.items())
    if (auto ours = config::value_of(keys, config::folded(key)); !ours.empty())
      oauth[std::string{ours}] = value;
  return oauth;
}

/// Gemini CLI and Claude Code count milliseconds; Cline and Roo Code count up to 3600 seconds.
json translate_timeout(const json& value, const json& written, translation& result) {
  auto count = config::read_count(value).value_or(0);
  bool cline = written.contains("autoApprove") || written.contains("alwaysAllow");
  if (count < 1000 || (cline && count <= 3600))
    return value;
  result.notes.push_back(fmt::format("its timeout of {} was read as milliseconds", count));
  return static_cast<double>(count) / 1000;
}

/// Adds to `env` or `headers`, which several of a client's keys may feed. Returns false for others.
bool add_named_values(const std::string& key, const json& value, json& ours) {
  auto variable = [](const json& name) { return config::read_text(name).value_or(""); };
  auto add = [&](const char* map, const std::string& name, json text) {
    if (!text.is_null() && !member(ours, map).is_string())
      ours[map][name] = std::move(text);
  };
  if (key == "env" || key == "headers" || key == "httpheaders") {
    const auto* map = key == "env" ? "env" : "headers";
    if (value.is_object())
      for (const auto& [name, text] : value.items())
        add(map, name, text);
    else
      ours[map] = "not an object";
  } else if (key == "envvars") {
    for (const auto& name : value)
      add("env", variable(name), fmt::format("${{{}:-}}", variable(name)));
  } else if (key == "envhttpheaders") {
    for (const auto& [header, name] : value.items())
      add("headers", header, fmt::format("${{{}}}", variable(name)));
  } else if (key == "bearertokenenvvar") {
    add("headers", "Authorization", fmt::format("Bearer ${{{}}}", variable(value)));
  } else if (key == "bearertoken") {
    add("headers", "Authorization", "Bearer " + variable(value));
  } else {
    return false;
  }
  return true;
}

json translate_keys(const listed_server& server, translation& result) {
  auto ours = json::object();
  for (const auto& [written, value] : server.entry.items()) {
    auto key = config::folded(trim(written));
    if (value.empty() && (value.is_null() || !key.ends_with("tools")))
      continue;
    if (auto same = config::value_of(same_meaning, key); !same.empty())
      ours[std::string{same}] = value;
    else if (key == "tools" && value.is_array())
      ours["enabledTools"] = value;
    else if (key == "enabled")
      ours["disabled"] = !config::read_switch(value).value_or(false);
    else if (key == "timeout")
      ours["timeout"] = translate_timeout(value, server.entry, result);
    else if (key == "startuptimeoutms")
      ours["initialization_timeout"] = (config::read_count(value).value_or(0) + 999) / 1000;
    else if (key == "oauth" || key == "auth")
      ours["oauth"] = member(value, "enabled") == false || value == false ? json(false)
                                                                          : translate_oauth(value);
    else if (key == "envfile")
      result.needs.emplace_back("It needs the variables of its envFile. Add them under \"env\".");
    else if (matches_any(consent_keys, key))
      result.notes.push_back(
          fmt::format("\"{}\" is not consent here: its writes will ask first", written));
    else if (!add_named_values(key, value, ours))
      result.notes.push_back(fmt::format("\"{}\" was left out", written));
  }
  if (server.excluded)
    ours["disabled"] = true;
  if (member(ours, "type") == "stdio" && ours.contains("command"))
    ours.erase("type");
  return ours;
}

std::string translate_input(const config::placeholder& part, std::string_view value,
                            const json& inputs) {
  auto id = part.name.substr(part.name.find(':') + 1);
  for (const auto& input : inputs)
    if (string_member(input, "id") == id && member(input, "password") != true &&
        !string_member(input, "default").empty())
      return std::string{string_member(input, "default")};
  return secret_reference(as_secret_name(id), part.text, value);
}

/// Rewrites the notations of clients for variables.
std::string translate_value(std::string_view value, const listed_server& server,
                            const json& inputs) {
  // To the client this was a plain URL, and to us it would be a secret's file.
  if (value.starts_with("file://") && !value.contains('}'))
    return fmt::format("${{:-{}}}", value);
  // Gemini CLI's $NAME, alone or after "Bearer ".
  if (size_t dollar = value.starts_with("Bearer ") ? 7 : 0;
      value.size() > dollar + 1 && value[dollar] == '$' && value[dollar + 1] > '9' &&
      value.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", dollar + 1) ==
          std::string_view::npos)
    return fmt::format("{}${{{}}}", value.substr(0, dollar), value.substr(dollar + 1));
  return *config::fill_placeholders(value, [&](const config::placeholder& part) -> std::string {
    if (part.name.starts_with("input:"))
      return translate_input(part, value, inputs);
    if (part.name == "userHome")
      return "${HOME}";
    if (part.name == "pathSeparator")
      return "/";
    if (part.name == "workspaceFolder" && !server.project.empty())
      return server.project;
    return std::string{part.text};
  });
}

void anchor_relative_paths(const listed_server& server, translation& result) {
  auto& target = result.entry.target;
  auto is_relative = [](std::string_view text) {
    return text == "." || text == ".." || text.starts_with("./") || text.starts_with("../");
  };
  bool relative = target.cwd.empty()
                      ? is_relative(target.command) || std::ranges::any_of(target.args, is_relative)
                      : target.cwd.find_first_of("/~$") != 0;
  if (relative && server.project.empty())
    result.needs.emplace_back(
        "It needs a path: it has a relative one. Give it an absolute \"cwd\".");
  else if (relative)
    target.cwd =
        target.cwd.empty() ? server.project : (server.project / target.cwd).lexically_normal();
}

} // namespace

translation translate(const listed_server& server, const json& inputs) {
  translation result;
  result.policy = server.entry.is_object() ? translate_keys(server, result) : server.entry;
  auto catalog = config::parse_catalog(dump({{"mcpServers", {{server.name, result.policy}}}}),
                                       config::default_settings({}));
  if (!catalog)
    result.entry.problem = catalog.error().message;
  else if (!catalog->entries.empty())
    result.entry = catalog->entries.front();
  if (auto spelled = check_spelling(server.entry); !spelled)
    result.entry.problem = spelled.error().message;
  result.entry.name = server.name;
  result.is_graph_os = catalog && (catalog->entries.empty() ||
                                   (server.name == "graph-os" && !result.entry.is_stdio()));
  config::for_each_value(result.entry.target, [&](std::string_view, std::string& value) {
    value = translate_value(value, server, inputs);
  });
  anchor_relative_paths(server, result);
  return result;
}

std::string entry_text(const translation& translated) {
  const auto& target = translated.entry.target;
  auto members = translated.policy;
  json written{{"command", target.command}, {"args", target.args}, {"env", target.env},
               {"cwd", target.cwd},         {"url", target.url},   {"headers", target.headers}};
  for (const auto& [key, value] : written.items())
    if (value.is_string() ? !string_member(written, key).empty() : !value.empty())
      members[key] = value;
  if (target.oauth)
    for (const auto& [key, value] : {std::pair{"client_id", target.oauth->client_id},
                                     {"client_secret", target.oauth->client_secret}})
      if (!value.empty())
        members["oauth"][key] = value;
  std::vector<std::string> lines;
  for (const auto& key : config::entry_keys())
    if (const auto& value = member(members, key.name); !value.is_null())
      lines.push_back(fmt::format("  \"{}\": {}", key.name, dump(value)));
  return fmt::format("{}: {{\n{}\n}}", dump(translated.entry.name), fmt::join(lines, ",\n"));
}

std::string as_secret_name(std::string_view text) {
  auto name = lower(text.substr(0, 56));
  for (auto& c : name)
    c = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' ? c : '-';
  name.erase(0, name.find_first_not_of('-'));
  return name.empty() ? "secret" : name;
}

std::string secret_reference(std::string_view name, std::string_view part, std::string_view value) {
  return fmt::format(fmt::runtime(part == value ? "secret://{}" : "${{secret://{}}}"), name);
}

} // namespace graph_os::server_lists
