#pragma once

#include "actors/protocol/outcome.hpp"
#include "config/base/access.hpp"
#include "config/base/files.hpp"

namespace graph_os::workspace {

/// Runs a `workspace_file` call, whose arguments have met the schema, in the caller's own folder
/// under `root`. Blocks.
mcp::outcome run_action(const std::filesystem::path& root, const caller& from,
                        const nlohmann::json& arguments);

} // namespace graph_os::workspace
