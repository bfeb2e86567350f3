#pragma once

#include <map>

#include "actors/interfaces/builtin.hpp"

namespace graph_os::tasks {

inline constexpr size_t most_stages = 100;
inline constexpr size_t most_items = 100'000;

/// The most that the calls of one stage may hold together.
inline constexpr size_t most_stage_bytes = 64 << 20;

/// The most of a write stage that the task's form shows, and so consents to.
inline constexpr size_t most_shown_bytes = 64 << 10;

struct stage {
  std::string name;
  std::string tool;
  std::string reason;

  /// JSON text, with references. `for_each` is empty for a single call.
  wire::payload arguments;
  wire::payload for_each;
  bool checkpoint = false;

  /// The earlier stages that it refers to.
  std::vector<size_t> sources;
};

struct plan {
  std::string title;
  std::vector<stage> stages;
};

/// Reads arguments that fit the schema of `submit_task`. An error names the stage.
expected<plan> read_plan(const wire::payload& arguments);

/// Whether a person sees this stage's real arguments before it runs.
inline bool needs_own_approval(const stage& one, tier of_tool) {
  bool all_shown =
      one.sources.empty() && one.arguments.size() + one.for_each.size() <= most_shown_bytes;
  return one.checkpoint || (of_tool == tier::write && !all_shown);
}

/// Checks every stage's tool and, as far as they are known, its arguments, and words the plan for
/// the person who confirms it. An error names the stage.
expected<call_preview> preview_plan(const plan& whole, const catalog_snapshot& catalog,
                                    const caller& who);

/// The outputs of earlier stages, by name.
using outputs = std::map<std::string, wire::payload, std::less<>>;

/// The arguments of each of a stage's calls. Without `earlier`, what comes from a result is
/// unknown.
expected<std::vector<wire::payload>> calls_of(const stage& one, const outputs* earlier);

} // namespace graph_os::tasks
