#include "actors/fleet/server/server.hpp"

#include <ranges>
#include <utility>

namespace graph_os::fleet {

server::server(actor_context context, server_setup setup, std::shared_ptr<watch_table> watches)
    : actor_state{std::move(context)},
      setup_{std::move(setup)},
      entry_changes_{setup_.entry.watch(listener<>([this] { reconfigure(); }))},
      entry_{setup_.entry.get()},
      key_{launch_key(*entry_)},
      view_{*setup_.view.get()},
      pools_{*this, limits()},
      watches_{std::move(watches)},
      stopping_{!entry_->usable()} {
  replace_breaker();
  for (auto id : watches_->select([](const auto&) { return true; }))
    watches_->attach(id, 0);
  supervise();
}

server::~server() {
  for (const auto& [id, one] : children_)
    one.actor.send(close_connection{});
}

pool_limits server::limits() const {
  // An older child asks for roots as it starts, when a spare has no caller yet.
  return {.max_connections = entry_->max_connections,
          .pool_size = entry_->pool_size,
          .max_concurrency = entry_->max_concurrency,
          .adopt_spare = !entry_->roots || view_.revision == mcp::modern};
}

void server::replace_breaker() {
  breaker_ = setup_.start_breaker({entry_->breaker_threshold, entry_->breaker_cooldown});
  suspect_ = false;
}

// Whoever edits an entry or asks for a reload wants a failed child tried again now.
void server::reconfigure() {
  auto entry = setup_.entry.get();
  if (!entry->usable())
    return;
  auto before = std::exchange(entry_, entry);
  auto key_before = std::exchange(key_, launch_key(*entry_));
  bool other_child = key_before != key_;
  if (suspect_ || *before != *entry_)
    replace_breaker();
  restarts_ = {};
  own_restarts_.clear();
  held_ = resting_ = false;
  if (other_child) {
    start_failed_ = false;
    last_error_.clear();
    log_.clear();
  }
  pools_.set_limits(limits());
  if (other_child || before->isolation != entry_->isolation)
    regroup();
  supervise();
}

// Calls in flight finish where they are; those that wait go to new connections.
void server::regroup() {
  auto waiting = calls_where([](const call& one) { return one.queued(); });
  for (auto number : waiting)
    pools_.finish(calls_.at(number));
  for (auto id : children_ | std::views::keys | std::ranges::to<std::vector>()) {
    pools_.retire(id);
    detach_watches(id);
  }
  for (auto number : waiting)
    place(calls_.at(number));
}

void server::supervise_soon() {
  if (!std::exchange(supervising_soon_, true))
    later([this] { supervise(); });
}

// Brings the connections in line with what is wanted. No call on its usual path comes here.
void server::supervise() {
  supervising_soon_ = true;
  if (stopping_ && calls_.empty())
    regroup();
  if (!stopping_ && !held_ && !resting_) {
    restore_watches();
    if ((view_.key != key_ || start_failed_) && pools_.active_count() == 0)
      pools_.add_spare();
  }
  launch();
  supervising_soon_ = false;
  publish();
  if (children_.empty() && calls_.empty())
    for (auto& waiter : std::exchange(awaiting_stop_, {}))
      waiter.deliver({});
}

void server::publish() {
  bool failing = (start_failed_ || restarts_.exhausted(now())) && !pools_.any_ready();
  view_.problem = failing ? last_error_ : "";
  view_.starting = view_.key != key_ && !failing && !stopping_;
  if (view_ != *setup_.view.get())
    setup_.view.set(std::make_shared<const child_view>(view_));
}

std::string_view server::state() const {
  if (pools_.any_ready())
    return "ready";
  if (restarts_.exhausted(now()) || (start_failed_ && resting_))
    return "failed";
  if (held_ || start_failed_)
    return "restarting";
  return pools_.active_count() > 0 ? "starting" : "idle";
}

void server::handle(describe_server& ask) {
  server_status status{.server = entry_->name,
                       .state = std::string{state()},
                       .transport = std::string{to_string(entry_->transport)},
                       .revision = std::string{view_.revision ? to_string(*view_.revision) : ""},
                       .restarts = restart_count_,
                       .last_error = last_error_,
                       .stderr_lines = {log_.begin(), log_.end()}};
  for (const auto& [id, one] : children_)
    status.connections += one.stage == child::phase::starting || one.stage == child::phase::ready;
  for (const auto& [number, one] : calls_)
    ++(one.sent_on() != 0 ? status.in_flight : status.queued);
  breaker_.send(describe_breaker{[status = std::move(status), reply = std::move(ask.reply)](
                                     expected<std::string_view> state) mutable {
    status.breaker = state.value_or("closed");
    reply.deliver(std::move(status));
  }});
}

void server::handle(release_session& release) {
  if (release.session.empty())
    return;
  drop_watches([&](const auto& watch) { return watch.owner.session == release.session; });
  pools_.release(release.session + "/");
}

void server::handle(roots_changed& change) {
  for (auto id : pools_.connections_of(change.session + "/"))
    children_.at(id).actor.send(change);
}

void server::handle(stop_server& stop) {
  stopping_ = true;
  awaiting_stop_.push_back(std::move(stop.stopped));
  drop_watches([](const auto&) { return true; });
  // The calls that wait go first, or they would take the slots of the others.
  for (bool sent : {false, true})
    for (auto number : calls_where(
             [&](const call& one) { return !stop.drain && (one.sent_on() != 0) == sent; })) {
      auto& pending = calls_.at(number);
      pending.may_have_run = pending.may_have_run || sent;
      refuse(pending, mcp::refusal_code::unavailable, "graph-os is shutting down");
    }
  supervise();
}

} // namespace graph_os::fleet
