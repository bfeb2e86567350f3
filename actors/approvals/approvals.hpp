#pragma once

#include "actors/interfaces/approvals.hpp"
#include "actors/runtime/runtime.hpp"
#include "actors/storage/storage.hpp"

namespace graph_os {

/// One actor, because a late `accept` must be stored before the retry that follows it is judged.
/// The store is opened on first use.
approvals_actor start_approvals(runtime& system, storage::engine_ptr engine, audit_actor audit);

} // namespace graph_os
