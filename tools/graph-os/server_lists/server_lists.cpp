#include "tools/graph-os/server_lists/server_lists.hpp"

#include <toml++/toml.h>
#include <sstream>

#include "config/base/text.hpp"
#include "config/settings/lenient_json.hpp"

namespace graph_os::server_lists {
namespace {

expected<json> parse_toml(std::string_view text) {
  try {
    std::ostringstream as_json;
    as_json << toml::json_formatter{toml::parse(text)};
    return config::parse_lenient(as_json.str());
  } catch (const toml::parse_error& cause) {
    // What follows "saw" is the file's own text, which may be a secret.
    auto reason = cause.description().substr(0, cause.description().find(", saw"));
    return fail("line {}, column {}: {}", cause.source().begin.line, cause.source().begin.column,
                reason);
  }
}

std::filesystem::path project_of(const std::filesystem::path& file,
                                 const std::filesystem::path& home) {
  static const std::vector<std::string> client_folders{".vscode", ".cursor", ".gemini", ".codex"};
  auto folder = file.parent_path();
  if (file.filename() == ".mcp.json")
    return folder;
  bool in_project =
      matches_any(client_folders, folder.filename()) && folder.parent_path() / "" != home / "";
  return in_project ? folder.parent_path() : "";
}

bool lists(const json& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

void add_servers(const json& holder, const std::filesystem::path& project, server_list& list) {
  const auto& options = member(holder, "mcp");
  const auto& allowed = member(options, "allowed");
  auto add = [&](const json& servers) {
    if (!servers.is_object())
      return;
    for (const auto& [name, entry] : servers.items())
      list.servers.push_back({name, entry, project,
                              lists(member(holder, "disabledMcpServers"), name) ||
                                  lists(member(options, "excluded"), name) ||
                                  (allowed.is_array() && !lists(allowed, name))});
  };
  for (const auto& [key, servers] : holder.items())
    if (auto name = lower(key);
        name == "mcpservers" || name == "mcp_servers" || name == "servers" || name == "mcp.servers")
      add(servers);
  add(member(options, "servers"));
}

} // namespace

expected<server_list> parse_list(std::string_view text, const std::filesystem::path& file,
                                 const std::filesystem::path& home) {
  auto document =
      lower(file.extension().string()) == ".toml" ? parse_toml(text) : config::parse_lenient(text);
  if (!document)
    return fail(document.error());
  server_list list;
  list.inputs =
      member(document->contains("inputs") ? *document : member(*document, "mcp"), "inputs");
  add_servers(*document, project_of(file, home), list);
  for (const auto& [folder, project] : member(*document, "projects").items())
    add_servers(project, folder, list);
  if (list.servers.empty())
    return fail("it lists no server under \"mcpServers\", \"servers\" or \"mcp_servers\"");
  return list;
}

} // namespace graph_os::server_lists
