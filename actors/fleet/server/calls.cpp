#include <algorithm>
#include <utility>

#include "actors/fleet/server/server.hpp"

namespace graph_os::fleet {
namespace {

using mcp::refusal_code;

constexpr uint8_t most_sends = 3;
constexpr size_t most_suspects = 4096;
constexpr std::chrono::milliseconds least_wait_for_start{250};

} // namespace

void server::handle(call_child& call) {
  accept(std::move(call.request), std::move(call.reply));
}

void server::accept(request_ptr request, answer<mcp::outcome> reply) {
  auto number = request->call;
  auto [found, added] = calls_.try_emplace(number);
  if (!added)
    return reply.deliver(fail("a call with this number is in flight already"));
  auto& pending = found->second;
  pending.request = std::move(request);
  pending.reply = std::move(reply);
  if (stopping_)
    refuse(pending, refusal_code::unavailable, "it is being stopped");
  else if (!suspect_ || !suspects_.contains(accountable(*pending.request)))
    place(pending);
  else
    breaker_.send(admit{then<verdict>(
        [this, number](expected<verdict> decision) { admitted(number, std::move(decision)); })});
}

void server::admitted(uint64_t number, expected<verdict> decision) {
  auto found = calls_.find(number);
  if (found == calls_.end() || found->second.queued() || found->second.sent_on() != 0)
    return record(health::unknown, decision && decision->trial);
  auto& pending = found->second;
  if (!decision)
    return refuse(pending, refusal_code::unavailable, "its breaker failed within graph-os");
  pending.trial = decision->trial;
  if (decision->admitted)
    return place(pending);
  auto wait = decision->retry_after;
  refuse(pending, refusal_code::circuit_open,
         fmt::format("it keeps failing ({}), so calls are held back {}", last_error_,
                     wait > duration{} ? "for " + in_seconds(wait) : "while one is tried"));
}

config::isolation server::isolation() const {
  // An older child keeps the roots that it was given.
  return entry_->roots && view_.revision != mcp::modern ? config::isolation::session
                                                        : entry_->isolation;
}

// Where principals have connections of their own, each answers for its own failures. The empty key
// stands for everyone.
std::string_view server::accountable(const child_request& request) const {
  bool apart = setup_.stop_when_idle && isolation() != config::isolation::shared;
  return apart ? std::string_view{request.owner.caller->who.key} : "";
}

std::string_view server::accountable(connection_id id) const {
  auto key = setup_.stop_when_idle ? pools_.key_of(id) : "";
  return isolation() == config::isolation::session ? key.substr(key.find('/') + 1) : key;
}

pools::demand server::demand_of(const child_request& request, std::string& key) const {
  const auto& [caller, session] = request.owner;
  pools::demand wanted{.alone = request.tier != tier::read && !entry_->parallel_writes};
  if (auto kept_apart = isolation(); kept_apart == config::isolation::principal) {
    wanted.key = caller->who.key;
  } else if (kept_apart == config::isolation::session) {
    wanted.single_use = session.empty();
    wanted.key = key = session.empty() ? fmt::format("#{}/{}", request.call, caller->who.key)
                                       : fmt::format("{}/{}", session, caller->who.key);
  }
  return wanted;
}

void server::place(call& pending) {
  std::string key;
  auto wanted = demand_of(*pending.request, key);
  if (auto who = accountable(*pending.request); hopeless(who) && !pools_.has_ready(wanted.key))
    return refuse(pending, refusal_code::unavailable, why_held(who));
  switch (pools_.submit(pending, wanted)) {
    case pools::admission::no_connection:
      return refuse(pending, refusal_code::busy,
                    fmt::format("all its {} connections are in use (max_connections)",
                                entry_->max_connections));
    case pools::admission::queue_full:
      return refuse(pending, refusal_code::busy, "too many calls are waiting for it");
    case pools::admission::taken:
      if (pending.queued())
        wait_in_queue(pending);
  }
}

// The wait for a start is not the wait for a slot: `initialization_timeout` ends that.
void server::wait_in_queue(call& pending) {
  std::string key;
  bool for_slot = pools_.has_ready(demand_of(*pending.request, key).key);
  auto time =
      std::max<duration>(entry_->queue_timeout, for_slot ? duration{} : least_wait_for_start);
  pending.patience = after(time, [this, &pending, for_slot] {
    auto who = accountable(*pending.request);
    if (std::string own; holding(who) && !pools_.has_ready(demand_of(*pending.request, own).key))
      refuse(pending, refusal_code::unavailable, why_held(who));
    else if (for_slot)
      refuse(pending, refusal_code::busy,
             fmt::format("the call did not get its turn within {} (queue_timeout)",
                         in_seconds(entry_->queue_timeout)));
    else
      wait_in_queue(pending);
  });
}

void server::send(pools::ticket& ticket, connection_id id) {
  auto& pending = static_cast<call&>(ticket);
  pending.patience = {};
  ++pending.times_sent;
  if (pending.request->method == subscribe_method)
    watches_->attach(pending.request->call, id);
  post(id, pending.request);
}

void server::post(connection_id id, request_ptr request) {
  auto& outbox = children_.at(id).outbox;
  if (unflushed_.empty())
    later([this] { flush(); });
  if (outbox.empty())
    unflushed_.push_back(id);
  outbox.push_back(std::move(request));
}

// All that one run of the mailbox has for a connection is one message to it, and one write.
void server::flush() {
  for (auto id : unflushed_)
    if (auto found = children_.find(id); found != children_.end() && !found->second.outbox.empty())
      found->second.actor.send(
          send_requests{std::exchange(found->second.outbox, {}), entry_->call_timeout});
  unflushed_.clear();
}

void server::take_result(connection_id id, call_result& result) {
  auto found = calls_.find(result.call);
  if (found == calls_.end() || found->second.sent_on() != id)
    return;
  auto& pending = found->second;
  const auto* no = std::get_if<mcp::refusal>(&result.outcome);
  bool timed_out = no && no->code == refusal_code::timeout;
  if (pending.given_up)
    return timed_out ? void() : end(pending, mcp::cancelled{});
  if (result.health == health::failed)
    suspect(pending);
  record(result.health, result.health != health::unknown && std::exchange(pending.trial, false));
  if (!no) {
    restarts_.answered();
    if (auto own = own_restarts_.find(accountable(*pending.request)); own != own_restarts_.end())
      own->second.policy.answered();
    if (std::holds_alternative<mcp::input_needed>(result.outcome))
      pools_.park(id);
    return end(pending, std::move(result.outcome));
  }
  last_error_ = no->text;
  if (timed_out)
    return give_up(pending, refusal_from(*entry_, no->code, no->text, no->ran));
  if (no->ran == mcp::executed::yes)
    return end(pending, refusal_from(*entry_, no->code, no->text, no->ran));
  // A read is repeated once, so that one that kills its child does not go on to kill the next.
  bool harmless = no->ran == mcp::executed::no ||
                  (pending.request->tier == tier::read && !pending.may_have_run);
  pending.may_have_run = pending.may_have_run || no->ran != mcp::executed::no;
  if (!result.lost || !harmless || pending.times_sent >= most_sends || stopping_)
    return refuse(pending, no->code, no->text);
  watches_->attach(result.call, 0);
  pools_.finish(pending);
  place(pending);
}

void server::handle(cancel_call& cancel) {
  auto found = calls_.find(cancel.call);
  if (found == calls_.end())
    return pools_.release(fmt::format("#{}/", cancel.call));
  auto& pending = found->second;
  if (auto id = pending.sent_on(); id != 0) {
    auto& to = children_.at(id);
    if (std::erase(to.outbox, pending.request) == 0) {
      to.actor.send(cancel);
      return give_up(pending, mcp::cancelled{});
    }
  }
  end(pending, mcp::cancelled{});
}

void server::end(call& pending, mcp::outcome outcome) {
  auto number = pending.request->call;
  record(health::unknown, pending.trial);
  if (pending.request->method == subscribe_method)
    subscribed(pending, outcome);
  pending.reply.deliver(std::move(outcome));
  pools_.finish(pending);
  calls_.erase(number);
  if (stopping_)
    supervise_soon();
}

// The child may still be at a write that nobody waits for, and the next one must not run beside it.
void server::give_up(call& pending, mcp::outcome outcome) {
  if (!pending.alone())
    return end(pending, std::move(outcome));
  pending.given_up = true;
  record(health::unknown, std::exchange(pending.trial, false));
  pending.reply.deliver(std::move(outcome));
}

void server::refuse(call& pending, refusal_code code, std::string_view cause) {
  end(pending, refusal_from(*entry_, code, cause,
                            pending.may_have_run ? mcp::executed::unknown : mcp::executed::no));
}

void server::suspect(const call& failed) {
  if (suspects_.size() == most_suspects)
    suspects_.clear();
  suspects_.emplace(accountable(*failed.request));
}

void server::record(health state, bool trial) {
  if (!trial && (state == health::unknown || (state == health::answered && !suspect_)))
    return;
  if (state != health::unknown)
    suspect_ = state == health::failed;
  if (state == health::answered)
    suspects_.clear();
  breaker_.send(call_ended{state, trial});
}

std::vector<uint64_t> server::calls_where(const std::function<bool(const call&)>& test) const {
  std::vector<uint64_t> numbers;
  for (const auto& [number, one] : calls_)
    if (test(one))
      numbers.push_back(number);
  std::ranges::sort(numbers);
  return numbers;
}

} // namespace graph_os::fleet
