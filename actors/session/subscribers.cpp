#include "actors/session/subscribers.hpp"

#include <utility>

#include "actors/session/children.hpp"
#include "actors/session/methods.hpp"
#include "actors/session/session.hpp"

namespace graph_os::serving {
namespace {

void tell(const subscriber& listener, const stream_ptr& stream, std::string_view method,
          std::string_view params = "{}") {
  if (stream)
    stream->send(
        rpc::notification(method, wire::with_member(wire::object{params}, "_meta", listener.tag)));
}

} // namespace

size_t subscribers::digest(const subscriber& listener, topic about,
                           const catalog_snapshot& catalog) const {
  const auto& who = *listener.caller;
  size_t sum = 0;
  auto add = [&sum](std::string_view text) {
    sum = sum * 31 + std::hash<std::string_view>{}(text);
  };
  if (about == topic::tools)
    for (const auto* tool :
         tools_to_list(catalog, who, listener.number == 0 ? &owner_.memory().mounted : nullptr))
      add(tool->listed);
  if (about == topic::prompts)
    for (const auto* prompt : catalog.prompts(who))
      add(prompt->listed);
  if (about == topic::resources)
    for (const auto& server : catalog.servers())
      if (server.offers_resources && server.visible_to(who))
        add(fmt::format("{} {}", server.entry->name, server.resources_changed));
  return sum;
}

void subscribers::follow(subscriber& listener, topic about, const catalog_snapshot& catalog) {
  listener.known[static_cast<size_t>(about)] = digest(listener, about, catalog);
}

void subscribers::tell_changes(subscriber& listener, const stream_ptr& stream) {
  if (!stream || !listener.caller)
    return;
  auto catalog = owner_.services().snapshots.get();
  for (const auto& about : topics) {
    auto& known = listener.known[static_cast<size_t>(about.id)];
    if (!known)
      continue;
    auto present = digest(listener, about.id, *catalog);
    if (std::exchange(known, present) != present)
      tell(listener, stream, about.notification);
  }
}

void subscribers::follow_catalog() {
  if (catalog_watch_)
    return;
  catalog_watch_ = owner_.services().snapshots.watch(owner_.listener([this] {
    for (auto& [number, listener] : all_)
      tell_changes(listener, listener.stream);
  }));
}

void subscribers::start_session(const call& initialize) {
  auto& listener = of_session();
  listener.caller = initialize.request.caller;
  follow(listener, topic::tools, *initialize.catalog);
  attach_session();
}

void subscribers::attach_session() {
  const auto& memory = owner_.memory();
  if (!memory.client)
    return;
  auto& listener = of_session();
  listener.stream = memory.stream;
  if (!listener.stream)
    return;
  listener.caller = memory.stream_caller;
  if (!listener.known[static_cast<size_t>(topic::tools)])
    follow(listener, topic::tools, *owner_.services().snapshots.get());
  follow_catalog();
  tell_changes(listener, listener.stream);
}

void subscribers::listed(const call& current, topic about) {
  if (current.client.is_modern())
    return;
  auto& listener = of_session();
  listener.caller = current.request.caller;
  follow(listener, about, *current.catalog);
}

void subscribers::mounts_changed(const call& current) {
  auto& listener = of_session();
  listener.caller = current.request.caller;
  tell_changes(listener, listener.stream ? listener.stream : current.request.stream);
}

std::weak_ptr<child_observer> subscribers::log_observer(const call& current) {
  if (current.client.is_modern())
    return {};
  if (log_observer_)
    return log_observer_;
  auto pass_on_notice = [this](const std::string& method, const wire::payload& params) {
    const auto& memory = owner_.memory();
    auto level = wire::to_string(wire::object{params.text()}["level"]);
    if (memory.stream &&
        (method == "notifications/message" ? memory.client->wants_log(level)
                                           : method == "notifications/elicitation/complete"))
      memory.stream->send(rpc::notification(method, params.text()));
  };
  auto ask_for_roots = [this](answer<mcp::outcome> reply) {
    owner_.input.request_roots(owner_.memory().stream, std::move(reply));
  };
  log_observer_ = notification_observer(owner_.listener<std::string, wire::payload>(pass_on_notice),
                                        owner_.listener<answer<mcp::outcome>>(ask_for_roots));
  return log_observer_;
}

subscriber& subscribers::add(const call& listening) {
  auto& listener = all_[listening.number];
  listener.number = listening.number;
  listener.caller = listening.request.caller;
  listener.tag =
      wire::writer{}.raw(mcp::meta::subscription_id, listening.request.message.id).finish();
  return listener;
}

void subscribers::watch(subscriber& listener, const located_resource& resource,
                        connection_owner whose, answer<mcp::outcome> reply) {
  auto uri = resource.prefix + resource.own_uri;
  if (listener.watches.contains(uri))
    return reply.deliver(mcp::result{});
  if (listener.watches.size() >= most_watches)
    return reply.deliver(
        invalid_params(fmt::format("At most {} resources can be watched", most_watches)));
  auto pass_on_update = [this, number = listener.number, prefix = resource.prefix](
                            const std::string& method, const wire::payload& params) {
    auto prefixed = with_prefix(wire::object{params.text()}, "uri", prefix);
    if (auto found = all_.find(number);
        found != all_.end() && method == "notifications/resources/updated")
      tell(found->second, found->second.stream, method,
           prefixed.empty() ? params.text() : prefixed);
  };
  auto& added = listener.watches[uri];
  added.server = resource.server->server;
  added.own_uri = resource.own_uri;
  added.observer =
      notification_observer(owner_.listener<std::string, wire::payload>(pass_on_update));
  added.server.send(
      watch_resource{std::move(whose), added.own_uri, added.observer, std::move(reply)});
}

void subscribers::acknowledge(const call& listening, std::string_view granted,
                              answer<void> removed) {
  auto& listener = all_.at(listening.number);
  listener.stream = listening.request.stream;
  listener.removed = std::move(removed);
  tell(listener, listener.stream, "notifications/subscriptions/acknowledged",
       wire::writer{}.raw("notifications", granted).finish());
  follow_catalog();
  tell_changes(listener, listener.stream);
}

void subscribers::remove(uint64_t number) {
  all_.erase(number);
}

void subscribers::end_all() {
  for (auto& [number, listener] : all_) {
    listener.watches.clear();
    listener.stream = nullptr;
    if (listener.removed)
      owner_.respond(
          *owner_.find_call(number),
          mcp::result{wire::payload{wire::writer{}.raw("_meta", listener.tag).finish()}});
  }
}

} // namespace graph_os::serving
