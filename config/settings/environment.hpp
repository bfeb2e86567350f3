#pragma once

#include <map>
#include <string>
#include <string_view>

namespace graph_os::config {

using string_map = std::map<std::string, std::string, std::less<>>;

/// A copy of this process's environment variables.
string_map process_environment();

/// The value of `name`, or "" when there is none.
std::string_view value_of(const string_map& values, std::string_view name);

} // namespace graph_os::config
