#include "actors/runtime/gauges.hpp"

#include <map>
#include <mutex>

namespace graph_os {
namespace {

struct all_tallies {
  std::mutex mutex;
  std::map<std::string_view, detail::actor_tally> by_kind;
};

all_tallies& tallies() {
  // Never destroyed: an actor may still run while the process exits.
  static auto* instance = new all_tallies;
  return *instance;
}

} // namespace

detail::actor_tally& detail::tally_of(std::string_view kind) {
  std::lock_guard lock{tallies().mutex};
  return tallies().by_kind[kind];
}

std::vector<mailbox_gauge> mailbox_gauges() {
  std::lock_guard lock{tallies().mutex};
  std::vector<mailbox_gauge> gauges;
  for (const auto& [kind, tally] : tallies().by_kind)
    gauges.push_back({kind, tally.actors, tally.waiting, tally.restarts});
  return gauges;
}

} // namespace graph_os
