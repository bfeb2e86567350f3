#pragma once

#include "actors/interfaces/builtin.hpp"
#include "actors/runtime/workers.hpp"

namespace graph_os {

/// A built-in's handler that runs `work(call)`, which may block, on up to `threads` threads of its
/// own. A flood of its calls then cannot hold up the runtime's blocking work, such as audit syncs.
template <class F>
std::function<void(builtin_call)> blocking_handler(size_t threads, F work) {
  return [pool = std::make_shared<workers>(threads), work](builtin_call call) {
    // The catalog owns this handler, which must not end on one of its own threads.
    call.catalog = nullptr;
    pool->run([work, call = std::move(call)]() mutable {
      bool abandoned = call.abandoned && *call.abandoned;
      call.reply.deliver(abandoned ? mcp::cancelled{} : work(call));
    });
  };
}

} // namespace graph_os
