#pragma once

#include "actors/storage/storage.hpp"
#include "config/base/access.hpp"

namespace graph_os::graph {

/// Names the caller's graph: that of its tenant, else its own.
std::string graph_name(const caller& who);

/// Each graph is a store of its own, so that no query, lock or ranking statistic spans two.
storage::store graph_store(std::string name, storage::dialect spoken);

} // namespace graph_os::graph
