#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graph_os {

/// One place where two definitions differ. Values are JSON text, empty where there is none.
struct difference {
  /// Such as `inputSchema.properties.path.description`.
  std::string path;
  std::string before;
  std::string after;
};

/// The members in which two JSON objects differ. An empty text is an object without members.
std::vector<difference> differences(std::string_view before, std::string_view after);

} // namespace graph_os
