#pragma once

#include "actors/interfaces/builtin.hpp"
#include "actors/interfaces/results.hpp"
#include "actors/runtime/runtime.hpp"
#include "actors/storage/storage.hpp"
#include "config/settings/settings.hpp"

namespace graph_os {

/// A pool of ACTOR_STORAGE_POOL actors. The store is opened on first use.
results_actor start_results(runtime& system, const config::settings& values,
                            storage::engine_ptr engine);

/// `read_result`.
builtin_list result_tools(results_actor results);

} // namespace graph_os
