#pragma once

#include <string>
#include <string_view>

#include "config/base/error.hpp"

namespace graph_os::wire {

/// The part of checked JSON text that a JSON Pointer (RFC 6901) names. The first slash may be left
/// out, and "/" is the whole. An error says what there is where the pointer went wrong.
expected<std::string_view> resolve_pointer(std::string_view document, std::string_view pointer);

/// Checked JSON text without the blanks between its tokens.
std::string compact(std::string_view value);

} // namespace graph_os::wire
