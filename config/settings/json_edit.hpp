#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "config/base/error.hpp"

/// Changes to a person's JSON file that leave the rest of its text as it is. A `path` names object
/// keys from the top, in any letter case.
namespace graph_os::config {

/// Adds `item`, an element or a `"key": value`, at the end of the array or object at `path`.
expected<std::string> append_json(std::string_view text, std::span<const std::string> path,
                                  std::string_view item);

/// Replaces the value at `path`.
expected<std::string> replace_json(std::string_view text, std::span<const std::string> path,
                                   std::string_view value);

/// Rewrites `file` in one step, through a symlink and with its mode kept, while no other process of
/// ours does.
expected<void> edit_file(const std::filesystem::path& file,
                         const std::function<expected<std::string>(std::string_view)>& change);

} // namespace graph_os::config
