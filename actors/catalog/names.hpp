#pragma once

#include <string>
#include <string_view>

#include "config/catalog_file/entry.hpp"

namespace graph_os::cataloguing {

/// What clients call a child's tool or prompt: `<prefix>__<name>`, within `[A-Za-z0-9_-]{1,48}`.
/// One that had to be changed for that, or whose plain form is `taken`, ends in a stable hash.
std::string exposed_name(const config::child_entry& entry, std::string_view own_name,
                         bool taken = false);

/// Whether `name` could be the exposed name of something of this entry.
bool could_own(const config::child_entry& entry, std::string_view name);

} // namespace graph_os::cataloguing
