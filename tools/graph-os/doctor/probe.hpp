#pragma once

#include <functional>

#include "config/catalog_file/catalog_file.hpp"
#include "config/secrets/secrets.hpp"

namespace graph_os::doctor {

/// How starting one child went.
struct probed_child {
  std::string name;

  /// Empty when it listed its tools. May hold paths and endpoints.
  std::string failure;

  /// One definition each, as JSON text.
  std::vector<std::string> tools;
};

/// Starts each usable child, waits up to `patience` for its tools, and stops it.
using fleet_probe = std::function<std::vector<probed_child>(
    const config::settings&, config::secrets_ptr, config::fleet_catalog, duration patience)>;

} // namespace graph_os::doctor
