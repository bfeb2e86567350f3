#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/catalog_file/entry.hpp"

namespace graph_os::config {

struct fleet_catalog {
  /// Sorted by name. Disabled and faulty entries are here too: see `child_entry::usable`.
  std::vector<child_entry> entries;

  /// The names of the entries that were left out because they are graph-os itself.
  std::vector<std::string> skipped;

  /// About the file as a whole.
  std::vector<std::string> warnings;

  const child_entry* find(std::string_view name) const;

  bool operator==(const fleet_catalog&) const = default;
};

/// Reads the file that MCP_CONFIG names. Only the default file may be missing, which gives an empty
/// fleet. An error has the line and column but not the path, and calls for exit code 2.
expected<fleet_catalog> load_catalog(const settings& values);

expected<fleet_catalog> parse_catalog(std::string_view text, const settings& values);

/// Adds `glob` to the entry's `preapproved`, and keeps the file's comments and layout.
expected<void> add_preapproved(const std::filesystem::path& file, std::string_view server,
                               std::string_view glob);

} // namespace graph_os::config
