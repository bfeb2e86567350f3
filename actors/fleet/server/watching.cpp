#include "actors/fleet/server/server.hpp"

namespace graph_os::fleet {
namespace {

constexpr size_t most_watches = 10'000;

request_ptr request_about(std::string_view method, const std::string& uri, uint64_t number = 0,
                          connection_owner owner = {}) {
  return std::make_shared<const child_request>(
      child_request{.call = number,
                    .owner = std::move(owner),
                    .method = method,
                    .params = wire::writer{}.text("uri", uri).finish()});
}

} // namespace

void server::handle(watch_resource& watch) {
  if (watches_->size() >= most_watches)
    drop_watches([](const auto& one) { return one.observer.expired(); });
  if (watches_->size() >= most_watches)
    return watch.reply.deliver(refusal_from(*entry_, mcp::refusal_code::busy,
                                            fmt::format("it has {} subscriptions", most_watches)));
  subscribe(watches_->add(std::move(watch.uri), std::move(watch.owner), std::move(watch.observer)),
            std::move(watch.reply));
}

void server::handle(unwatch_resource& unwatch) {
  drop_watches([&](const auto& one) {
    return !one.observer.owner_before(unwatch.observer) &&
           !unwatch.observer.owner_before(one.observer) && one.uri == unwatch.uri;
  });
}

// A subscription takes the way of any call, so that it gets its owner's connection.
void server::subscribe(uint64_t id, answer<mcp::outcome> reply) {
  const auto& watch = *watches_->find(id);
  accept(request_about(subscribe_method, watch.uri, id, watch.owner), std::move(reply));
}

void server::subscribed(const call& pending, const mcp::outcome& outcome) {
  auto id = pending.request->call;
  if (std::holds_alternative<mcp::result>(outcome)) {
    bool holds = pools_.active(pending.sent_on());
    watches_->attach(id, holds ? pending.sent_on() : 0);
    if (!holds)
      supervise_soon();
    if (watches_->find(id))
      pools_.pin(pending.sent_on(), true);
  } else if (pending.reply || !std::holds_alternative<mcp::refusal>(outcome)) {
    watches_->remove(id);
  } else {
    // Nobody can be told that it was not restored, so it is tried again.
    watches_->attach(id, 0);
    if (!held_ && !resting_)
      rest();
  }
}

void server::drop_watches(const std::function<bool(const watch_table::watch&)>& test) {
  for (auto id : watches_->select(test)) {
    auto watch = *watches_->find(id);
    watches_->remove(id);
    if (auto pending = calls_.find(id); pending != calls_.end())
      end(pending->second, mcp::cancelled{});
    if (!pools_.active(watch.connection) || watches_->watched(watch.connection, watch.uri))
      continue;
    post(watch.connection, request_about(unsubscribe_method, watch.uri));
    pools_.pin(watch.connection, watches_->watched(watch.connection));
  }
}

void server::detach_watches(connection_id id) {
  if (watches_->watched(id))
    for (auto watch : watches_->select([id](const auto& one) { return one.connection == id; }))
      watches_->attach(watch, 0);
}

void server::restore_watches() {
  drop_watches([](const auto& one) { return one.observer.expired(); });
  for (auto id : watches_->select([](const auto& one) { return one.connection == 0; }))
    if (!calls_.contains(id))
      subscribe(id, {});
}

} // namespace graph_os::fleet
