#pragma once

#include <string>
#include <vector>

#include "config/catalog_file/entry.hpp"
#include "config/secrets/secrets.hpp"

namespace graph_os::config {

/// Set for every stdio child. A graph-os that is asked to serve and finds it set must refuse.
inline constexpr std::string_view child_marker_variable = "GRAPH_OS_CHILD";

/// A target with every variable and reference expanded. For a stdio child, `env` is its whole
/// environment.
struct launch : child_target {
  /// The secrets that this child is given, to be masked in what it sends back.
  std::vector<std::string> secret_values;
};

/// Blocks. The error leaves the entry's name to the caller: `secret env://GH_TOKEN is not set`.
expected<launch> resolve(const child_entry& entry, const secrets& source);

} // namespace graph_os::config
