#pragma once

#include "tools/graph-os/migrate/source.hpp"

namespace graph_os::migration {

/// How a store of the shared engine stands to a source.
enum class standing : uint8_t { empty, copied, occupied };

/// Changes nothing.
standing compare(source& from, storage::connection& to);

/// Copies into an empty store, reads all of it back, and commits only if that is the same. Returns
/// how the store stood before.
standing copy(source& from, storage::connection& to);

} // namespace graph_os::migration
