#pragma once

#include "config/settings/settings.hpp"

namespace graph_os::config {

/// Whether the settings let an HTTP listener start. An error names the setting.
expected<void> check_listener(const settings& values);

} // namespace graph_os::config
