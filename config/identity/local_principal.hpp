#pragma once

#include "config/base/access.hpp"

namespace graph_os::config {

/// Who the local identity is, on every machine.
inline principal local_principal() {
  return {"graph-os:local", "graph-os:local-process"};
}

} // namespace graph_os::config
