#pragma once

#include <string>
#include <string_view>

namespace graph_os {

/// A call's arguments for the person who confirms it: one argument a line, short ones first, with
/// hidden characters spelled out. Past about `budget` bytes, long values lose their middle, and the
/// text says how much is left out, so that no argument can push another out of sight.
std::string show_arguments(std::string_view arguments, size_t budget);

} // namespace graph_os
