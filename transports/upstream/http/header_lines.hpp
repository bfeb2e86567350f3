#pragma once

#include <vector>

#include "config/catalog_file/entry.hpp"

namespace graph_os::upstream::http {

/// One header as libcurl takes it. Refuses what would end the line or start another header.
expected<std::string> header_line(std::string_view name, std::string_view value);

/// The entry's own headers, but for those that the transport sets.
expected<std::vector<std::string>> configured_lines(const config::string_map& headers);

} // namespace graph_os::upstream::http
