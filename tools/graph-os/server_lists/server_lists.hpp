#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/base/error.hpp"
#include "config/base/json.hpp"

/// The lists of MCP servers that clients keep, and how they join the fleet catalog.
namespace graph_os::server_lists {

/// One server as a client wrote it.
struct listed_server {
  std::string name;
  json entry;

  /// The project that it belongs to, where the client would start it; empty for none.
  std::filesystem::path project;

  /// Turned off elsewhere in the file.
  bool excluded = false;
};

struct server_list {
  std::vector<listed_server> servers;

  /// VS Code's prompts.
  json inputs;
};

/// Reads the file of Claude Desktop or Code, Cursor, VS Code, Gemini CLI or Codex. The absolute
/// path `file` tells TOML from JSON and a project's file from one in `home`; it is not opened.
expected<server_list> parse_list(std::string_view text, const std::filesystem::path& file,
                                 const std::filesystem::path& home);

} // namespace graph_os::server_lists
