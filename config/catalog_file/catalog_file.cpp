#include "config/catalog_file/catalog_file.hpp"

#include <algorithm>
#include <array>

#include "config/base/files.hpp"
#include "config/base/text.hpp"
#include "config/catalog_file/inspect.hpp"
#include "config/catalog_file/keys.hpp"
#include "config/settings/json_edit.hpp"
#include "config/settings/lenient_json.hpp"
#include "config/settings/reference.hpp"
#include "config/settings/url.hpp"
#include "config/settings/values.hpp"

namespace graph_os::config {
namespace {

constexpr size_t largest_catalog = 16 << 20;

/// Applies every key that can be read, so that a faulty entry still knows that it is disabled.
expected<void> apply_keys(const json& members, child_entry& entry) {
  expected<void> first_fault;
  for (const auto& key : entry_keys())
    if (const auto& value = member(members, key.name); !value.is_null())
      if (auto read = key.read(value, entry); !read && first_fault)
        first_fault = fail("\"{}\" {}", key.name, read.error().message);
  return first_fault;
}

/// The MCP_CHILD_<KEY> settings, as the members of an entry.
expected<json> fleet_defaults(const settings& values, std::vector<std::string>& warnings) {
  auto members = json::object();
  std::vector<std::string_view> names;
  for (const auto& key : entry_keys())
    if (key.fleet_wide)
      names.push_back(key.name);
  for (const auto& [name, text] : values.mcp_child) {
    auto key = std::ranges::find(entry_keys(), folded(name),
                                 [](const entry_key& known) { return folded(known.name); });
    if (key != entry_keys().end() && key->fleet_wide) {
      child_entry trial;
      if (auto read = key->read(text, trial); !read)
        return fail("MCP_CHILD_{} {}", name, read.error().message);
      members[std::string{key->name}] = text;
    } else if (auto near = nearest(name, names, 2); !near.empty()) {
      return fail("MCP_CHILD_{} is unknown; did you mean MCP_CHILD_{}?", printable(name),
                  to_upper(std::string{near.front()}));
    } else {
      warnings.push_back(
          fmt::format("MCP_CHILD_{} is no fleet-wide key and is ignored", printable(name)));
    }
  }
  return members;
}

expected<void> check_target(const child_entry& entry) {
  const auto& target = entry.target;
  if (target.command.empty() == target.url.empty())
    return fail("it needs either \"command\" or \"url\", and not both");
  if (entry.is_stdio() == target.command.empty())
    return fail("its transport is {}, which needs \"{}\"", to_string(entry.transport),
                entry.is_stdio() ? "command" : "url");
  if (entry.is_stdio() || is_reference(target.url) || target.url.contains("${"))
    return {};
  if (auto url = parse_url(target.url); !url)
    return fail("\"url\" {}", url.error().message);
  return {};
}

expected<void> read_entry(const json& written, const json& defaults, const settings& values,
                          child_entry& entry) {
  static const auto names = [] {
    std::vector<std::string_view> all;
    for (const auto& key : entry_keys())
      all.push_back(key.name);
    return all;
  }();
  if (!written.is_object())
    return fail("it must be a JSON object");
  if (trim(entry.name).empty() || entry.name != printable(entry.name))
    return fail("its name must be visible text");
  std::vector<std::string> unknown;
  auto members = known_members(written, names, unknown);
  if (!members) {
    entry.disabled = read_switch(member(written, "disabled")).value_or(false);
    return fail("it {}", members.error().message);
  }
  for (const auto& key : unknown)
    entry.warnings.push_back(fmt::format("the key \"{}\" is unknown and is ignored", key));

  bool enterprise = values.deployment_profile == profile::enterprise;
  bool remote = !string_member(*members, "url").empty();
  entry.transport = remote ? child_transport::remote : child_transport::stdio;
  entry.parallel_writes = remote;
  entry.trust_annotations = !enterprise;
  auto read = apply_keys(defaults, entry)
                  .and_then([&] { return apply_keys(*members, entry); })
                  .and_then([&] { return check_target(entry); });
  if (read && enterprise && entry.is_stdio() && !members->contains("isolation"))
    return fail(
        "on the enterprise profile a stdio entry must state \"isolation\": session, "
        "principal or shared");
  return read;
}

std::string default_prefix(const std::string& name) {
  return name.size() > 4 && name.ends_with("-mcp") ? name.substr(0, name.size() - 4) : name;
}

expected<json> server_list(std::string_view text, std::vector<std::string>& warnings) {
  constexpr std::array<std::string_view, 1> top_keys{"mcpServers"};
  auto file = parse_lenient(text);
  if (!file)
    return file;
  if (!file->is_object())
    return fail("line 1, column 1: it must be one JSON object");
  std::vector<std::string> unknown;
  auto members = known_members(*file, top_keys, unknown);
  if (!members)
    return fail("it {}", members.error().message);
  auto servers = members->value("mcpServers", file->empty() ? json::object() : json{});
  if (!servers.is_object())
    return fail("it needs an object \"mcpServers\"; `graph-os import` converts other server lists");
  for (const auto& key : unknown) {
    // One brace too early, and the servers after it would silently be missing.
    if (member(*file, key).contains("command") || member(*file, key).contains("url"))
      return fail("the server \"{}\" stands outside \"mcpServers\"", key);
    warnings.push_back(fmt::format("the top-level key \"{}\" is unknown and is ignored", key));
  }
  return servers;
}

} // namespace

const child_entry* fleet_catalog::find(std::string_view name) const {
  auto found = std::ranges::find(entries, name, &child_entry::name);
  return found == entries.end() ? nullptr : &*found;
}

expected<fleet_catalog> parse_catalog(std::string_view text, const settings& values) {
  fleet_catalog catalog;
  auto defaults = fleet_defaults(values, catalog.warnings);
  if (!defaults)
    return fail(defaults.error());
  auto servers = server_list(text, catalog.warnings);
  if (!servers)
    return fail("the fleet catalog (MCP_CONFIG): {}", servers.error().message);
  for (const auto& [name, written] : servers->items()) {
    child_entry entry{.name = name, .prefix = default_prefix(name)};
    if (auto read = read_entry(written, *defaults, values, entry); !read)
      entry.problem = read.error().message;
    if (is_graph_os(entry.target, values))
      catalog.skipped.push_back(name);
    else
      catalog.entries.push_back(std::move(entry));
  }
  return catalog;
}

expected<fleet_catalog> load_catalog(const settings& values) {
  std::error_code ignored;
  if (!values.origins.contains("MCP_CONFIG") &&
      symlink_status(values.mcp_config, ignored).type() == std::filesystem::file_type::not_found)
    return parse_catalog("{}", values);
  auto text = read_file(values.mcp_config, largest_catalog);
  if (!text)
    return fail("the fleet catalog (MCP_CONFIG) cannot be read: {}", text.error().message);
  return parse_catalog(*text, values);
}

expected<void> add_preapproved(const std::filesystem::path& file, std::string_view server,
                               std::string_view glob) {
  std::vector<std::string> path{"mcpServers", std::string{server}, "preapproved"};
  auto add = [&](std::string_view text) -> expected<std::string> {
    std::vector<std::string> warnings;
    auto servers = server_list(text, warnings);
    if (!servers)
      return fail(servers.error());
    const auto& entry = member(*servers, server);
    if (!entry.is_object())
      return fail("it has no entry \"{}\"", printable(server));
    for (const auto& [key, value] : entry.items()) {
      if (lower(trim(key)) != path.back())
        continue;
      path.back() = key;
      auto globs = read_list(value.is_null() ? json::array() : value);
      if (!globs)
        return fail("\"preapproved\" {}", globs.error().message);
      if (std::ranges::contains(*globs, glob))
        return std::string{text};
      globs->emplace_back(glob);
      return value.is_array() ? append_json(text, path, dump(glob))
                              : replace_json(text, path, dump(*globs));
    }
    return append_json(text, std::span{path}.first(2),
                       fmt::format("\"preapproved\": [{}]", dump(glob)));
  };
  return edit_file(file, add).transform_error([](const error& cause) {
    return error{"the fleet catalog (MCP_CONFIG) cannot be changed: " + cause.message};
  });
}

} // namespace graph_os::config
