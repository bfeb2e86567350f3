#pragma once

#include "actors/interfaces/builtin.hpp"
#include "actors/interfaces/tasks.hpp"
#include "actors/runtime/runtime.hpp"
#include "actors/storage/storage.hpp"

namespace graph_os {

/// Nothing runs while `services` is null.
task_keeper start_tasks(runtime& system, const config::settings& values, storage::engine_ptr engine,
                        published<task_services> services);

/// submit_task, resume_task, cancel_task, and the tools that read tasks.
builtin_list task_tools(runtime& system, const config::settings& values, task_keeper keeper);

} // namespace graph_os
