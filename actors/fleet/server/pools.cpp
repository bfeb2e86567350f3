#include "actors/fleet/server/pools.hpp"

#include <algorithm>
#include <utility>

namespace graph_os::fleet {

connection_id pools::ticket::sent_on() const {
  return sent_on_ ? sent_on_->id : 0;
}

bool pools::pool::has_ready() const {
  return std::ranges::any_of(connections, &connection::ready);
}

void pools::set_limits(pool_limits limits) {
  limits_ = limits;
  for (auto& [key, one] : pools_)
    pump(one);
}

pools::admission pools::submit(ticket& call, demand wanted) {
  auto found = pools_.find(wanted.key);
  if (found == pools_.end()) {
    found = pools_.try_emplace(std::string{wanted.key}).first;
    found->second.key = found->first;
    if (!grow(found->second)) {
      pools_.erase(found);
      return admission::no_connection;
    }
  }
  auto& to = found->second;
  to.single_use = wanted.single_use;
  to.parked = false;
  call.alone_ = wanted.alone;
  bool blocked = call.alone_ && one_runs_alone_;
  if (!blocked && to.connections.size() < limits_.pool_size &&
      std::ranges::all_of(to.connections, &connection::in_flight))
    grow(to);
  if (auto* slot = blocked ? nullptr : free_slot(to)) {
    dispatch(call, *slot);
  } else if (to.queued() < limits_.max_queued) {
    call.queue_ = &to;
    call.number_ = ++counter_;
    (call.alone_ ? to.alone : to.together).emplace(call.number_, &call);
  } else {
    return admission::queue_full;
  }
  for (auto* one : to.connections)
    review(*one);
  return admission::taken;
}

void pools::finish(ticket& call) {
  if (auto* from = std::exchange(call.queue_, nullptr)) {
    (call.alone_ ? from->alone : from->together).erase(call.number_);
    return tidy(*from);
  }
  auto* used = std::exchange(call.sent_on_, nullptr);
  if (!used)
    return;
  --used->in_flight;
  if (call.alone_) {
    one_runs_alone_ = false;
    pump_alone();
  }
  if (used->owner)
    tidy(*used->owner);
  else
    close_if_drained(*used);
}

// Only a pool's first connection is worth another pool's idle one.
bool pools::grow(pool& to) {
  if (limits_.adopt_spare && !spares_.connections.empty()) {
    to.connections.push_back(spares_.connections.back());
    to.connections.back()->owner = &to;
    spares_.connections.pop_back();
    return true;
  }
  if (active_ >= limits_.max_connections && !(to.connections.empty() && evict_longest_idle()))
    return false;
  open_in(to);
  return true;
}

void pools::open_in(pool& to) {
  auto id = ++counter_;
  to.connections.push_back(&(connections_[id] = {id, &to}));
  ++active_;
  out_.open(id);
}

bool pools::evict_longest_idle() {
  const connection* longest = nullptr;
  for (const auto& [id, one] : connections_)
    if (one.idle_rank != 0 && (!longest || one.idle_rank < longest->idle_rank))
      longest = &one;
  if (longest)
    retire(longest->id);
  return longest != nullptr;
}

pools::connection* pools::free_slot(const pool& in) const {
  connection* least_busy = nullptr;
  for (auto* one : in.connections)
    if (one->ready &&
        one->in_flight < (least_busy ? least_busy->in_flight : limits_.max_concurrency))
      least_busy = one;
  return least_busy;
}

void pools::dispatch(ticket& call, connection& to) {
  call.queue_ = nullptr;
  call.sent_on_ = &to;
  ++to.in_flight;
  one_runs_alone_ = one_runs_alone_ || call.alone_;
  out_.send(call, to.id);
}

// Oldest first, but other calls pass one that waits for its turn to run alone.
void pools::pump(pool& from) {
  while (auto* slot = from.queued() > 0 ? free_slot(from) : nullptr) {
    auto* next = &from.together;
    if (!one_runs_alone_ && !from.alone.empty() &&
        (next->empty() || from.alone.begin()->first < next->begin()->first))
      next = &from.alone;
    if (next->empty())
      break;
    dispatch(*next->extract(next->begin()).mapped(), *slot);
  }
  for (auto* one : from.connections)
    review(*one);
}

// The turn goes to the oldest call that can use it at once, so that no slow start holds it.
void pools::pump_alone() {
  while (!one_runs_alone_) {
    pool* oldest = nullptr;
    for (auto& [key, one] : pools_)
      if (!one.alone.empty() && free_slot(one) &&
          (!oldest || one.alone.begin()->first < oldest->alone.begin()->first))
        oldest = &one;
    if (!oldest)
      return;
    pump(*oldest);
  }
}

void pools::tidy(pool& changed) {
  pump(changed);
  if (changed.queued() > 0) {
    if (changed.connections.empty())
      open_in(changed);
    return;
  }
  if (changed.single_use && std::ranges::none_of(changed.connections, [](const auto* one) {
        return one->in_flight > 0 || one->pinned;
      }))
    while (!changed.connections.empty())
      detach(*changed.connections.back());
  if (changed.connections.empty() && &changed != &spares_)
    pools_.erase(pools_.find(changed.key));
}

void pools::detach(connection& one) {
  std::erase(std::exchange(one.owner, nullptr)->connections, &one);
  --active_;
  close_if_drained(one);
}

void pools::review(connection& one) {
  bool idle = one.ready && one.in_flight == 0 && !one.pinned && one.owner->queued() == 0;
  if (idle == (one.idle_rank != 0))
    return;
  one.idle_rank = idle ? ++counter_ : 0;
  out_.idle_changed(one.id, idle);
}

void pools::close_if_drained(connection& one) {
  if (one.in_flight > 0)
    return;
  auto id = one.id;
  connections_.erase(id);
  out_.close(id);
}

void pools::add_spare() {
  open_in(spares_);
}

void pools::ready(connection_id id) {
  if (!active(id))
    return;
  auto& one = connections_.at(id);
  one.ready = true;
  auto& owner = *one.owner;
  tidy(owner);
  // A burst that arrived during the start is the reason for a pool's next connection.
  if (active(id) && one.in_flight > 1 && owner.connections.size() < limits_.pool_size &&
      std::ranges::all_of(owner.connections, &connection::in_flight))
    grow(owner);
}

void pools::retire(connection_id id) {
  if (!active(id))
    return;
  auto& one = connections_.at(id);
  auto& owner = *one.owner;
  detach(one);
  tidy(owner);
}

void pools::pin(connection_id id, bool pinned) {
  if (!active(id))
    return;
  auto& one = connections_.at(id);
  one.pinned = pinned;
  if (pinned)
    review(one);
  else
    tidy(*one.owner);
}

void pools::park(connection_id id) {
  if (auto* owner = active(id) ? connections_.at(id).owner : nullptr; owner && owner->single_use) {
    owner->single_use = false;
    owner->parked = true;
  }
}

void pools::release(std::string_view prefix) {
  for (auto id : connections_of(prefix)) {
    if (!active(id))
      continue;
    auto& owner = *connections_.at(id).owner;
    owner.single_use = true;
    tidy(owner);
  }
}

const pools::pool* pools::owner_of(connection_id id) const {
  auto found = connections_.find(id);
  return found == connections_.end() ? nullptr : found->second.owner;
}

bool pools::active(connection_id id) const {
  return owner_of(id) != nullptr;
}

bool pools::spare(connection_id id) const {
  return owner_of(id) == &spares_;
}

bool pools::parked(connection_id id) const {
  const auto* owner = owner_of(id);
  return owner && owner->parked;
}

std::string_view pools::key_of(connection_id id) const {
  const auto* owner = owner_of(id);
  return owner ? owner->key : "";
}

bool pools::any_ready() const {
  return std::ranges::any_of(connections_,
                             [](const auto& one) { return one.second.owner && one.second.ready; });
}

bool pools::has_ready(std::string_view key) const {
  auto found = pools_.find(key);
  return found == pools_.end() ? limits_.adopt_spare && spares_.has_ready()
                               : found->second.has_ready();
}

std::vector<connection_id> pools::connections_of(std::string_view prefix) const {
  std::vector<connection_id> ids;
  for (auto at = pools_.lower_bound(prefix); at != pools_.end() && at->first.starts_with(prefix);
       ++at)
    for (const auto* one : at->second.connections)
      ids.push_back(one->id);
  return ids;
}

std::vector<pools::ticket*> pools::waiting_for(connection_id id) const {
  std::vector<ticket*> calls;
  const auto* owner = owner_of(id);
  if (!owner || owner->has_ready())
    return calls;
  for (const auto* waiting : {&owner->together, &owner->alone})
    for (const auto& [number, call] : *waiting)
      calls.push_back(call);
  std::ranges::sort(calls, {}, &ticket::number_);
  return calls;
}

} // namespace graph_os::fleet
