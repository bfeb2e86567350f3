#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

namespace graph_os {

/// How the actors of one kind are doing, in the whole process.
struct mailbox_gauge {
  std::string_view kind;
  int64_t actors = 0;

  /// The messages that have been sent and not yet handled.
  int64_t waiting = 0;
  int64_t restarts = 0;
};

/// One for each kind of actor that has been started. For any thread.
std::vector<mailbox_gauge> mailbox_gauges();

namespace detail {

struct actor_tally {
  std::atomic<int64_t> actors;
  std::atomic<int64_t> waiting;
  std::atomic<int64_t> restarts;
};

/// `kind` is a literal. The tally lasts as long as the process.
actor_tally& tally_of(std::string_view kind);

} // namespace detail
} // namespace graph_os
