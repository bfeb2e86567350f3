#pragma once

#include <sys/types.h>

#include "config/base/files.hpp"
#include "config/catalog_file/launch.hpp"

namespace graph_os::upstream {

/// A child that has been started. Our ends of its pipes do not block.
struct process {
  pid_t pid = 0;

  /// Readable once it has ended.
  descriptor exit;
  descriptor input;
  descriptor output;
  descriptor errors;
};

/// Starts a child in a session of its own, with no descriptor of ours and every signal at its
/// default, and entrusts it to the reaper. Blocks.
expected<process> start_process(const config::launch& child);

/// Collects a child that has ended, and says how it did.
std::string collect(pid_t pid);

} // namespace graph_os::upstream
