#pragma once

#include "tools/graph-os/cli/command.hpp"
#include "tools/graph-os/doctor/probe.hpp"

namespace graph_os::setup {

/// The same on every machine.
inline constexpr std::string_view launcher_entry =
    R"({"mcpServers": {"graph-os": {"command": "graph-os", "args": ["--transport", "stdio"]}}})";

cli::command init_command();
cli::command doctor_command();
cli::command import_command();
cli::command secret_command();
cli::command token_command();

/// The `doctor::fleet_probe` that runs the real fleet. Call it once, before any thread starts.
std::vector<doctor::probed_child> probe_fleet(const config::settings& values,
                                              config::secrets_ptr secrets,
                                              config::fleet_catalog catalog, duration patience);

/// Writes a file that only its owner can read, and its folder if need be. Returns false, and
/// changes nothing, when the file exists.
bool create_file(const std::filesystem::path& file, std::string_view content);

/// Makes an empty fleet catalog, unless there is one.
bool create_catalog(const config::settings& values);

} // namespace graph_os::setup
