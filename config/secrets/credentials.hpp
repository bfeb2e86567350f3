#pragma once

#include <string_view>
#include <vector>

namespace graph_os::config {

/// The parts of `value` that look like credentials, in order. `key` is the variable, header or flag
/// that it belongs to. Knows `Bearer X`, `--token=X`, `Authorization: X`, a URL's password and
/// query, and the prefixes of well-known tokens.
std::vector<std::string_view> find_credentials(std::string_view key, std::string_view value);

} // namespace graph_os::config
