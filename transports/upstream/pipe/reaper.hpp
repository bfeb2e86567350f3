#pragma once

#include <sys/types.h>

/// Tells the reaper which children it must end if this process dies. For any thread.
namespace graph_os::upstream {

void entrust_to_reaper(pid_t leader);
void withdraw_from_reaper(pid_t leader);

} // namespace graph_os::upstream
