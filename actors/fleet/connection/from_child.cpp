#include "actors/fleet/connection/connection.hpp"

namespace graph_os::fleet {
namespace {

constexpr size_t most_open_questions = 256;

mcp::result result_text(std::string_view text) {
  return {wire::payload{std::string{text}}};
}

} // namespace

std::shared_ptr<child_observer> connection::observer_for(const heard_method& message) const {
  if (message.during != 0) {
    auto carrier = flights_.find(message.during);
    if (carrier == flights_.end())
      return nullptr;
    if (carrier->second.request)
      return carrier->second.request->observer;
  }
  std::vector<const child_request*> calls;
  for (const auto& [id, sent] : flights_)
    if (sent.request)
      calls.push_back(sent.request.get());
  if (calls.empty())
    return idle_observer_.lock();
  const auto* call = audience_.pick(calls, now());
  return call ? call->observer : nullptr;
}

void connection::serve(heard_method request) {
  auto reply = [&](const mcp::outcome& ending) {
    link_->send(dialect_.response(request.id, ending));
  };
  const auto& method = request.method;
  if (method == "ping")
    return reply(result_text("{}"));
  bool for_roots = method == "roots/list" && entry_.roots;
  if (!for_roots && method != "elicitation/create" && method != "sampling/createMessage")
    return reply(rpc::make_failure(rpc::method_not_found, "Method not found"));

  auto observer = for_roots || phase_ == phase::ready ? observer_for(request) : nullptr;
  if (!observer && for_roots && phase_ != phase::ready)
    return reply(result_text(R"({"roots":[]})"));
  if (!observer)
    return reply(rpc::make_failure(
        rpc::invalid_request,
        "graph-os cannot tell which client to ask: no call is in flight, or several that are not "
        "of one session. Make this call alone, or give the entry \"isolation\": \"session\""));
  if (questions_.size() >= most_open_questions || !questions_.insert(request.id).second)
    return reply(rpc::make_failure(rpc::invalid_request,
                                   "Too many requests are open, or one with this id is"));
  observer->ask(method, std::move(request.params),
                then<mcp::outcome>(in_turn([this, id = request.id](expected<mcp::outcome> ending) {
                  respond(id, ending.value_or(mcp::cancelled{}));
                })));
}

void connection::respond(const std::string& id, const mcp::outcome& ending) {
  if (questions_.erase(id) > 0 && link_)
    link_->send(dialect_.response(id, ending));
  if (phase_ == phase::listing)
    await_roots();
}

void connection::notice(heard_method notification) {
  const auto& method = notification.method;
  wire::object params{notification.params.text()};
  if (method == "notifications/progress") {
    auto found = flights_.find(own_id(params["progressToken"]));
    const auto* call = found == flights_.end() ? nullptr : found->second.request.get();
    if (call && call->wants_progress && call->observer)
      call->observer->notify(method, std::move(notification.params));
  } else if (method == "notifications/message" || method == "notifications/elicitation/complete") {
    if (auto observer = observer_for(notification))
      observer->notify(method, std::move(notification.params));
  } else if (method == "notifications/tools/list_changed" ||
             method == "notifications/prompts/list_changed") {
    list_changed();
  } else if (method == "notifications/resources/list_changed") {
    news_.resources_changed = phase_ == phase::ready;
  } else if (method == "notifications/resources/updated") {
    // The subscription that `_meta` names is ours, not the caller's.
    news_.updates.emplace_back(wire::with_member(params, "_meta", ""));
  } else if (method == "notifications/subscriptions/acknowledged") {
    acknowledged(params);
  } else if (method == "notifications/cancelled") {
    withdrawn(params["requestId"]);
  }
}

// An older child withdraws its own request; one of 2026-07-28 ends a subscription.
void connection::withdrawn(std::string_view id) {
  if (!dialect_.modern())
    return void(questions_.erase(std::string{id}));
  if (auto found = flights_.find(own_id(id)); found != flights_.end() && !found->second.request)
    finish(found->first, {.outcome = mcp::cancelled{}});
}

} // namespace graph_os::fleet
