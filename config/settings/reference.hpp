#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "config/settings/environment.hpp"

namespace graph_os::config {

/// Whether `text` starts with env://, file://, vault:// or secret://.
bool is_reference(std::string_view text);

/// `text` as an absolute path: `~` is HOME, and a relative path starts at `base`.
std::filesystem::path absolute_path(std::string_view text, const std::filesystem::path& base,
                                    const string_map& environment);

} // namespace graph_os::config
