#pragma once

#include <string_view>

namespace graph_os {

std::string_view version();

} // namespace graph_os
