#include "actors/fleet/connection/connection.hpp"

namespace graph_os::fleet {
namespace {

constexpr duration least_time_for_pulse = std::chrono::seconds{5};
constexpr duration least_time_to_stop = std::chrono::seconds{2};

// Less than the usual `queue_timeout`, so that the next write is not refused for it.
constexpr duration most_time_to_stop = std::chrono::seconds{20};

} // namespace

void connection::handle(send_requests& batch) {
  // What a closed connection leaves without a result is known not to have been sent.
  if (phase_ != phase::ready)
    return;
  for (auto& request : batch.requests) {
    if (dialect_.modern() && request->method == subscribe_method)
      subscribe(*request, batch.timeout);
    else if (dialect_.modern() && request->method == unsubscribe_method)
      unsubscribe(wire::to_string(wire::object{request->params}["uri"]));
    else
      send_call(std::move(request), batch.timeout);
  }
  end_turn();
}

void connection::send_call(request_ptr request, duration timeout) {
  if (!dialect_.modern() && more_verbose(request->log_level, log_level_))
    set_log_level(request->log_level, timeout);
  auto id = ++last_id_;
  link_->send(dialect_.request(id, *request));
  if (request->owner.caller) {
    if (entry_.isolation != config::isolation::shared)
      idle_observer_ = request->session_observer;
    flights_.emplace_hint(flights_.end(), id, flight{std::move(request)});
  } else {
    flights_.emplace(id, flight{.receiver = [](call_result) {}});
  }
  set_deadline(id, timeout);
}

// The level holds for the whole connection, so it only ever goes down; sessions filter.
void connection::set_log_level(const std::string& level, duration timeout) {
  log_level_ = level;
  if (wire::object{handshake_.greeting().capabilities}["logging"].empty())
    return;
  child_request request{.method = "logging/setLevel",
                        .params = wire::writer{}.text("level", level).finish()};
  set_deadline(send_own(request, [](call_result) {}), timeout);
}

connection::request_id connection::send_own(const child_request& request,
                                            callback<call_result> receiver) {
  auto id = ++last_id_;
  flights_.emplace(id, flight{.receiver = std::move(receiver)});
  link_->send(dialect_.request(id, request));
  return id;
}

// A second response, or one with an id that we never used, finds no flight.
void connection::finish(request_id id, call_result result) {
  auto ended = flights_.extract(id);
  if (!ended)
    return write_has_stopped(id);
  auto& sent = ended.mapped();
  if (!sent.request)
    return sent.receiver(std::move(result));
  // The Mcp-Param headers follow the tool's schema, so ours may be out of date.
  if (const auto* failure = std::get_if<rpc::failure>(&result.outcome);
      failure && dialect_.modern() && failure->code() == rpc::header_mismatch)
    list_changed();
  result.call = sent.request->call;
  news_.results.push_back(std::move(result));
}

void connection::handle(cancel_call& cancel) {
  auto found = std::ranges::find_if(flights_, [&](const auto& one) {
    return one.second.request && one.second.request->call == cancel.call;
  });
  if (found == flights_.end())
    return;
  abandon(found->first, "The caller gave up");
  flights_.erase(found);
  end_turn();
}

void connection::abandon(request_id id, std::string_view reason) {
  if (const auto& request = flights_.at(id).request)
    audience_.abandoned(*request, now());
  follow_abandoned_write(id);
  if (!dialect_.remote || !dialect_.modern()) {
    auto params =
        wire::writer{}.raw("requestId", std::to_string(id)).text("reason", reason).finish();
    link_->send(dialect_.notification("notifications/cancelled", params));
  }
  link_->abandon(id);
}

// A child need not say when it has stopped, so a write gets as long again as it has had.
void connection::follow_abandoned_write(request_id id) {
  const auto& sent = flights_.at(id);
  if (!sent.request || sent.request->tier == tier::read)
    return;
  auto time = std::clamp(now() - sent.since, least_time_to_stop, most_time_to_stop);
  abandoned_writes_.emplace(
      id, flight{.request = sent.request,
                 .deadline = after(time, in_turn([this, id] { write_has_stopped(id); }))});
}

void connection::write_has_stopped(request_id id) {
  if (auto write = abandoned_writes_.extract(id))
    news_.results.push_back({write.mapped().request->call, mcp::cancelled{}, health::unknown});
}

void connection::set_deadline(request_id id, duration timeout) {
  auto& sent = flights_.at(id);
  sent.since = now();
  sent.deadline = after(timeout, in_turn([this, id, timeout] { time_out(id, timeout); }));
}

void connection::time_out(request_id id, duration timeout) {
  bool was_call = flights_.at(id).request != nullptr;
  // A child that waits for a person is not to blame.
  bool blamed = questions_.empty();
  abandon(id, "The request timed out");
  auto cause = fmt::format("it gave no answer within {} (call_timeout)", in_seconds(timeout));
  finish(id, {.outcome = mcp::refusal{mcp::refusal_code::timeout, cause, mcp::executed::unknown},
              .health = blamed ? health::failed : health::unknown});
  if (was_call && blamed && !checking_pulse_)
    check_pulse(std::max(timeout, least_time_for_pulse));
}

// Tells a slow tool from a child that hangs, which only a restart mends.
void connection::check_pulse(duration patience) {
  checking_pulse_ = true;
  auto id = send_own({.method = dialect_.modern() ? "server/discover" : "ping"},
                     [this, heard_before = messages_heard_](call_result ending) {
                       checking_pulse_ = false;
                       if (ending.health != health::answered && messages_heard_ == heard_before)
                         break_off({.cause = "it has stopped answering"});
                     });
  set_deadline(id, patience);
}

void connection::handle(roots_changed&) {
  if (phase_ == phase::ready && entry_.roots && !dialect_.modern())
    link_->send(dialect_.notification("notifications/roots/list_changed"));
  end_turn();
}

} // namespace graph_os::fleet
