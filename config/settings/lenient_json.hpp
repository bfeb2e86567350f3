#pragma once

#include <string_view>

#include "config/base/error.hpp"
#include "config/base/json.hpp"

namespace graph_os::config {

/// Reads JSON as people save it: with a BOM, CRLF, comments or trailing commas. A duplicate key is
/// an error. Errors start with "line L, column C: " and quote none of the text.
expected<json> parse_lenient(std::string_view text);

} // namespace graph_os::config
