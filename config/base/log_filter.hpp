#pragma once

#include <string>

namespace graph_os::log {

/// Has every line pass through `filter` before it is written.
void set_filter(void (*filter)(std::string& line));

} // namespace graph_os::log
