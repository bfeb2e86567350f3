#pragma once

#include "actors/graph/query/evaluate.hpp"

namespace graph_os::graph {

/// What to do with the row as it now stands. Returns false when no more rows are wanted, which
/// ends each SQL statement under way: that is how LIMIT reaches the store.
using continuation = std::function<bool()>;

/// Whether it matters how often the same match comes. If not, a variable-length pattern can visit
/// each node once, where it would otherwise follow exponentially many trails.
enum class repeats { count, may_be_dropped };

/// Binds each match in turn and calls `next`. Returns false if `next` did.
bool find_matches(const match_plan& plan, frame& at, repeats repeated, const continuation& next);

void bind_path(const path_step& path, frame& at);

/// Binds each node that the scan's narrowest index finds.
bool scan_nodes(const scan_step& scan, frame& at, const continuation& next);

} // namespace graph_os::graph
