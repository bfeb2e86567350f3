#include "config/base/version.hpp"

namespace graph_os {

std::string_view version() {
  return GRAPH_OS_VERSION;
}

} // namespace graph_os
