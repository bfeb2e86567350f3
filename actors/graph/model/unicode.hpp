#pragma once

#include <string>
#include <string_view>

namespace graph_os::graph {

/// The code points of valid UTF-8.
std::wstring decode(std::string_view text);

std::string encode(std::wstring_view characters);

} // namespace graph_os::graph
