#pragma once

#include <functional>

#include "config/base/json.hpp"
#include "config/catalog_file/entry.hpp"

namespace graph_os::config {

/// One key of a catalog entry.
struct entry_key {
  std::string_view name;
  std::function<expected<void>(const json& value, child_entry&)> read;

  /// Whether `MCP_CHILD_<KEY>` may give its default.
  bool fleet_wide = true;
};

/// Every key, in the order in which they apply.
const std::vector<entry_key>& entry_keys();

} // namespace graph_os::config
