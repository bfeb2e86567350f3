#pragma once

#include <span>
#include <string_view>

namespace graph_os::console {

struct asset {
  std::string_view name;
  std::string_view content;
};

/// The files of the folder assets/.
std::span<const asset> assets();

} // namespace graph_os::console
