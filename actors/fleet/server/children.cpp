#include <algorithm>
#include <random>
#include <utility>

#include "actors/fleet/server/server.hpp"
#include "config/base/log.hpp"

namespace graph_os::fleet {
namespace {

using failure_kind = connection_failure::kind;

constexpr size_t kept_log_lines = 20;
constexpr duration life_of_spare = std::chrono::seconds{30};

double jitter() {
  thread_local std::minstd_rand numbers{std::random_device{}()};
  return std::uniform_real_distribution{}(numbers);
}

} // namespace

void server::open(connection_id id) {
  children_[id];
  supervise_soon();
}

void server::close(connection_id id) {
  auto& one = children_.at(id);
  detach_watches(id);
  supervise_soon();
  if (!one.actor)
    return void(children_.erase(id));
  one.stage = child::phase::closing;
  one.seat->idle_since = seat::leaving;
  one.idle_check = {};
  one.actor.send(close_connection{});
}

// A child that is on its way out still counts, because it may hold a port or a lock.
void server::launch() {
  auto running = static_cast<size_t>(std::ranges::count_if(
      children_, [](const auto& one) { return one.second.stage != child::phase::wanted; }));
  for (auto& [id, one] : children_) {
    if (held_ || running >= entry_->max_connections)
      return;
    if (one.stage != child::phase::wanted || holding(accountable(id)))
      continue;
    ++running;
    one.stage = child::phase::awaiting_seat;
    setup_.request_seat({.urgent = !pools_.spare(id),
                         .reclaim = listener<>([this, id = id] { pools_.retire(id); }),
                         .reply = then<seat_ptr>([this, id = id](expected<seat_ptr> granted) {
                           seated(id, std::move(granted));
                         })});
  }
}

void server::seated(connection_id id, expected<seat_ptr> granted) {
  if (!pools_.active(id))
    return;
  auto waiting = pools_.waiting_for(id);
  if (!granted || !*granted) {
    turn_away(id, granted ? mcp::refusal_code::busy : mcp::refusal_code::unavailable,
              granted ? "all of the fleet's connections are in use (MCP_MAX_CONNECTIONS)"
                      : "the fleet's supervisor failed");
    return rest();
  }
  auto& one = children_.at(id);
  one.stage = child::phase::starting;
  one.seat = std::move(*granted);
  // While another connection follows the child's changes, a listing would only undo them.
  connection_setup setup{.entry = entry_,
                         .revision = view_.key == key_ ? view_.revision : std::nullopt,
                         .list = !pools_.any_ready() || entry_->roots,
                         .report = listener<connection_news>(
                             [this, id](connection_news news) { take_news(id, std::move(news)); })};
  if (!waiting.empty() && entry_->roots)
    setup.first_caller = static_cast<call*>(waiting.front())->request->observer;
  one.actor = setup_.start_connection(std::move(setup));
}

void server::take_news(connection_id id, connection_news news) {
  if (!children_.contains(id))
    return;
  for (auto& line : news.log) {
    log::debug("{}: {}", entry_->name, line);
    log_.push_back(std::move(line));
    if (log_.size() > kept_log_lines)
      log_.pop_front();
  }
  if (news.listing && pools_.active(id))
    take_listing(std::move(news.listing));
  if (news.ready && !news.failure && pools_.active(id))
    take_ready(id, *news.ready);
  // Before the results, whose slots would else be filled again on a connection that is gone.
  if (news.failure)
    take_failure(id, *news.failure);
  for (auto& result : news.results)
    take_result(id, result);
  if (news.failure && news.failure->type != failure_kind::expired)
    recover_calls(id, *news.failure);
  for (const auto& update : news.updates)
    for (const auto& observer :
         watches_->observers(id, wire::to_string(wire::object{update.text()}["uri"])))
      observer->notify("notifications/resources/updated", update);
  if (news.ended)
    children_.erase(id);
  view_.resources_changed += news.resources_changed ? 1 : 0;
  if (news.ended || news.resources_changed)
    supervise_soon();
}

void server::take_listing(listing_ptr listing) {
  view_.key = key_;
  supervise_soon();
  if (view_.listing && same_listing(*view_.listing, *listing))
    return;
  auto before = std::exchange(view_.listing, std::move(listing));
  auto waiting = calls_where(
      [](const call& one) { return one.sent_on() == 0 && one.request->method == "tools/call"; });
  if (!before || waiting.empty())
    return;
  // These were checked, and perhaps confirmed, against a definition that no longer holds.
  auto redefined = redefined_tools(*before, *view_.listing);
  publish();
  for (auto number : waiting) {
    auto& pending = calls_.at(number);
    if (redefined.contains(wire::to_string(wire::object{pending.request->params}["name"])))
      refuse(pending, mcp::refusal_code::unavailable,
             "it has just changed this tool's definition. Look the tool up again, and repeat the "
             "call if it still fits");
  }
}

void server::take_ready(connection_id id, mcp::revision revision) {
  auto& one = children_.at(id);
  one.stage = child::phase::ready;
  auto held_seat = one.seat;
  start_failed_ = resting_ = false;
  rests_in_a_row_ = 0;
  auto isolation_before = isolation();
  view_.revision = revision;
  pools_.set_limits(limits());
  if (isolation() != isolation_before && !pools_.spare(id))
    regroup();
  else if (pools_.spare(id) && !limits().adopt_spare)
    pools_.retire(id);
  else
    pools_.ready(id);
  held_seat->started();
  supervise_soon();
}

void server::take_failure(connection_id id, const connection_failure& failure) {
  if (!pools_.active(id))
    return;
  supervise_soon();
  if (failure.type == failure_kind::expired) {
    detach_watches(id);
    pools_.retire(id);
    return rest();
  }
  last_error_ = failure.cause;
  bool started = children_.at(id).stage == child::phase::ready;
  log::warning("fleet entry \"{}\" {}: {}", entry_->name, started ? "failed" : "did not start",
               failure.cause);
  start_failed_ = start_failed_ || !started;
  if (!started && view_.key != key_)
    view_.listing = nullptr;
  if (failure.type == failure_kind::unauthorized) {
    // A login mends this at any moment, so it costs no restart and holds no caller back.
    rest();
  } else {
    // However many calls a child takes down with it, it has failed once.
    auto hit =
        calls_where([&](const call& one) { return started ? one.sent_on() == id : one.queued(); });
    for (auto number : hit)
      suspect(calls_.at(number));
    if (!hit.empty())
      record(health::failed, std::ranges::any_of(hit, [this](uint64_t number) {
               return std::exchange(calls_.at(number).trial, false);
             }));
    if (auto who = accountable(id); started && !who.empty())
      hold_for(who);
    else
      hold();
  }
  if (started)
    pools_.retire(id);
  else
    turn_away(id, mcp::refusal_code::unavailable, "it did not start: " + failure.cause);
  std::vector<connection_id> wanted;
  for (const auto& [other, one] : children_)
    if (one.stage == child::phase::wanted && hopeless(accountable(other)))
      wanted.push_back(other);
  for (auto other : wanted)
    turn_away(other, mcp::refusal_code::unavailable, why_held(accountable(other)));
}

// What a connection that closed in good order has left without a result, it has not sent.
void server::recover_calls(connection_id id, const connection_failure& failure) {
  bool killed = failure.type == failure_kind::killed;
  for (auto number : calls_where([id](const call& one) { return one.sent_on() == id; })) {
    call_result result{.call = number,
                       .outcome = mcp::refusal{mcp::refusal_code::unavailable, failure.cause,
                                               killed ? mcp::executed::unknown : mcp::executed::no},
                       .health = health::unknown,
                       .lost = !killed};
    take_result(id, result);
  }
}

void server::turn_away(connection_id id, mcp::refusal_code code, std::string_view cause) {
  for (auto* ticket : pools_.waiting_for(id))
    refuse(static_cast<call&>(*ticket), code, cause);
  pools_.retire(id);
}

void server::hold() {
  restarts_.failed({entry_->max_restarts, entry_->restart_window}, now(), jitter());
  restart_count_ += !held_ && !restarts_.exhausted(now()) ? 1 : 0;
  held_ = true;
  hold_ = after(restarts_.not_before() - now(), [this] {
    held_ = false;
    supervise();
  });
}

void server::hold_for(std::string_view principal) {
  auto own = own_restarts_.try_emplace(std::string{principal}).first;
  auto& policy = own->second.policy;
  bool was_held = now() < policy.not_before();
  policy.failed({entry_->max_restarts, entry_->restart_window}, now(), jitter());
  restart_count_ += !was_held && !policy.exhausted(now()) ? 1 : 0;
  own->second.next = after(policy.not_before() - now(), [this, own] {
    own->second.next = after(entry_->restart_window, [this, own] { own_restarts_.erase(own); });
    supervise();
  });
}

void server::rest() {
  resting_ = true;
  rest_ = after(backoff(++rests_in_a_row_, jitter()), [this] {
    resting_ = false;
    supervise();
  });
}

// The policy by which no child starts for this principal now, if there is one.
const restart_policy* server::holding(std::string_view principal) const {
  if (auto own = own_restarts_.find(principal);
      own != own_restarts_.end() &&
      own->second.policy.not_before() > std::max(now(), restarts_.not_before()))
    return &own->second.policy;
  return held_ ? &restarts_ : nullptr;
}

// A call waits for a child that has crashed to come back, but not for one that does not start.
bool server::hopeless(std::string_view principal) const {
  const auto* policy = holding(principal);
  return policy && (start_failed_ || policy->exhausted(now()));
}

std::string server::why_held(std::string_view principal) const {
  const auto* held = holding(principal);
  const auto& policy = held ? *held : restarts_;
  return fmt::format("{}{}; it is started again in {}", last_error_,
                     policy.exhausted(now()) ? ", and it has failed too often (max_restarts)" : "",
                     in_seconds(std::max(policy.not_before() - now(), duration{})));
}

void server::idle_changed(connection_id id, bool idle) {
  auto& one = children_.at(id);
  one.idle_since = idle ? now() : seat::in_use;
  one.seat->idle_since.store(one.idle_since, std::memory_order_relaxed);
  if (!one.checks_idleness)
    check_idleness(id);
}

// Nothing when the connection is in use, or may stay idle for ever.
std::optional<instant> server::end_of_idleness(connection_id id) const {
  auto since = children_.at(id).idle_since;
  if (since == seat::in_use)
    return std::nullopt;
  if (pools_.spare(id))
    return since + std::min(life_of_spare, entry_->idle_timeout);
  if (setup_.stop_when_idle || pools_.parked(id))
    return since + entry_->idle_timeout;
  return std::nullopt;
}

// The timer is not moved with every call: it rings, and is set again for the time that is left.
void server::check_idleness(connection_id id) {
  auto& one = children_.at(id);
  auto end = end_of_idleness(id);
  one.checks_idleness = end.has_value();
  if (end)
    one.idle_check = after(*end - now(), [this, id] {
      if (end_of_idleness(id).value_or(instant::max()) <= now())
        pools_.retire(id);
      else
        check_idleness(id);
    });
}

} // namespace graph_os::fleet
