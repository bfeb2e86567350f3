#pragma once

#include "actors/interfaces/link.hpp"
#include "actors/runtime/runtime.hpp"

namespace graph_os::upstream {

/// Forks the process that ends every child when this one dies. Call it before the first thread
/// starts and before any secret is read, while there is little to copy.
expected<void> start_reaper();

/// Opens links to stdio children.
opener pipe_opener(runtime& system);

} // namespace graph_os::upstream
