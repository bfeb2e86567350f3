#include <utility>

#include "actors/fleet/connection/connection.hpp"

namespace graph_os::fleet {
namespace {

constexpr std::chrono::seconds pause_after_stream{1};
constexpr std::chrono::seconds pause_after_failure{15};

/// The filter for the changes of every list whose changes the child announces.
std::string list_filter(const wire::object& capabilities) {
  wire::writer filter;
  for (const auto* list : {"tools", "prompts", "resources"})
    if (wire::object{capabilities[list]}["listChanged"] == "true")
      filter.flag(fmt::format("{}ListChanged", list), true);
  return filter.finish();
}

call_result subscribed(uint64_t call) {
  return {call, mcp::result{wire::payload{"{}"}}};
}

} // namespace

void connection::subscribe(const child_request& request, duration timeout) {
  auto uri = wire::to_string(wire::object{request.params}["uri"]);
  if (uri.empty())
    return news_.results.push_back(
        {request.call, rpc::make_failure(rpc::invalid_params, "The URI is empty")});
  auto [found, added] = subscriptions_.try_emplace(uri);
  auto& stream = found->second;
  if (stream.established)
    return news_.results.push_back(subscribed(request.call));
  stream.waiting.push_back(request.call);
  if (added) {
    listen(uri);
    set_deadline(stream.request, timeout);
  }
}

void connection::unsubscribe(const std::string& uri) {
  auto ended = uri.empty() ? decltype(subscriptions_)::node_type{} : subscriptions_.extract(uri);
  if (!ended || !flights_.contains(ended.mapped().request))
    return;
  abandon(ended.mapped().request, "Nobody is subscribed any more");
  flights_.erase(ended.mapped().request);
}

void connection::listen(const std::string& uri) {
  auto filter =
      uri.empty()
          ? list_filter(wire::object{handshake_.greeting().capabilities})
          : wire::writer{}.raw("resourceSubscriptions", "[" + wire::quote(uri) + "]").finish();
  if (filter == "{}")
    return;
  auto& stream = subscriptions_[uri];
  stream.acknowledged = false;
  stream.request =
      send_own({.method = "subscriptions/listen",
                .params = wire::writer{}.raw("notifications", filter).finish()},
               [this, uri](call_result ending) { stopped_listening(uri, std::move(ending)); });
}

void connection::acknowledged(const wire::object& params) {
  auto id = own_id(wire::object{params["_meta"]}[mcp::meta::subscription_id]);
  auto found = std::ranges::find_if(subscriptions_,
                                    [id](const auto& one) { return one.second.request == id; });
  if (found == subscriptions_.end() || !flights_.contains(id))
    return;
  auto& [uri, stream] = *found;
  if (!uri.empty() &&
      wire::elements(wire::object{params["notifications"]}["resourceSubscriptions"]).empty()) {
    abandon(id, "The subscription was declined");
    return finish(id, {.outcome = rpc::make_failure(
                           rpc::invalid_params, "The server sends no updates of this resource")});
  }
  flights_.at(id).deadline = {};
  stream.acknowledged = true;
  for (auto call : std::exchange(stream.waiting, {}))
    news_.results.push_back(subscribed(call));
  // The lists may have changed while nobody was listening.
  if (std::exchange(stream.established, true) && uri.empty())
    list_changed();
}

void connection::stopped_listening(const std::string& uri, call_result ending) {
  auto& stream = subscriptions_.at(uri);
  bool refused = std::holds_alternative<rpc::failure>(ending.outcome) && !stream.acknowledged;
  if (!refused && (stream.established || uri.empty())) {
    stream.next = after(stream.acknowledged ? pause_after_stream : pause_after_failure,
                        in_turn([this, uri] { listen(uri); }));
    return;
  }
  if (!refused && !std::holds_alternative<mcp::refusal>(ending.outcome))
    ending.outcome = rpc::make_failure(rpc::internal_error, "The server ended the subscription");
  for (auto call : stream.waiting) {
    ending.call = call;
    news_.results.push_back(ending);
  }
  subscriptions_.erase(uri);
}

} // namespace graph_os::fleet
