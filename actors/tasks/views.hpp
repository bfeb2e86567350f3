#pragma once

#include "actors/tasks/plan.hpp"
#include "actors/tasks/task_store.hpp"

/// Tasks as the tools, the terminal and the console show them.
namespace graph_os::tasks {

/// A row of `list_tasks`.
json summary_of(const task_summary& task);

/// The answer of `get_task`.
json details_of(const task_summary& task);

/// The answer of `get_result_manifest`.
json manifest_of(const task_summary& task);

/// A stage's decision card, as JSON text. `inputs` are the arguments that it ran with, or would
/// have.
std::string decision_card(const stage& planned, const stage_progress& done, std::string_view inputs,
                          timestamp now);

/// A stage's calls as one JSON object: its arguments, or `{"for_each": [...]}`.
std::string inputs_of(const stage& planned, const std::vector<wire::payload>& calls);

} // namespace graph_os::tasks
