// Listing and reading resources, and subscribing to them in both eras.

#include <utility>

#include "actors/session/children.hpp"
#include "actors/session/methods.hpp"
#include "actors/session/session.hpp"
#include "config/base/crypto.hpp"
#include "config/base/text.hpp"

namespace graph_os::serving {
namespace {

/// A child that takes longer is left out of a list, so that it cannot hold up the others.
constexpr duration list_patience = std::chrono::seconds{10};

struct list_kind {
  std::string_view method;
  std::string_view items;
  std::string_view uri_key;
};

constexpr list_kind resource_list{"resources/list", "resources", "uri"};
constexpr list_kind template_list{"resources/templates/list", "resourceTemplates", "uriTemplate"};

/// One child's part of a page.
struct list_share {
  const server_record* server;
  std::string cursor;
  uint64_t call = 0;
  wire::payload page;
};

/// Our cursor holds the cursor of each child that has more. The first page asks every child.
std::optional<std::vector<list_share>> shares_for(const call& current) {
  auto cursor = wire::to_string(current.params()["cursor"]);
  auto cursors = from_base64(cursor).value_or("");
  if (!cursor.empty() &&
      (!wire::is_object(cursors) || wire::check(cursors, wire::duplicate_keys::refuse)))
    return std::nullopt;
  wire::object by_server{cursors};
  std::vector<list_share> shares;
  for (const auto& server : current.catalog->servers()) {
    auto own = by_server[server.entry->name];
    if (server.offers_resources && server.visible_to(current.who()) &&
        current.who().scopes.has(scope::read) && (cursor.empty() || wire::is_string(own)))
      shares.push_back({&server, std::string{own}});
  }
  return shares;
}

step<bool> fetch_shares(call& current, std::string_view method, std::vector<list_share>& shares) {
  auto& owner = current.owner;
  auto give_up = [&shares] {
    for (const auto& share : shares)
      share.server->server.send(cancel_call{share.call});
  };
  on_cancel tell{current, give_up};
  auto patience = owner.after(list_patience, give_up);
  auto missing = shares.size();
  answer<void> all_in;
  for (auto& share : shares) {
    auto request =
        request_for(current, method, wire::writer{}.raw("cursor", share.cursor).finish());
    request->call = share.call = owner.services().numbers++;
    request->owner = owner_of(current, *share.server);
    request->wants_progress = false;
    share.server->server.send(
        call_child{std::move(request), owner.then<mcp::outcome>([&](expected<mcp::outcome> got) {
                     if (const auto* result = got ? std::get_if<mcp::result>(&*got) : nullptr)
                       share.page = result->object;
                     if (--missing == 0)
                       all_in.deliver({});
                   })});
  }
  if (missing > 0)
    std::ignore = co_await ask<void>(owner, [&](answer<void> reply) { all_in = std::move(reply); });
  co_return true;
}

step<std::optional<located_resource>> find_resource(call& current, std::string uri) {
  // A URI without our prefix may belong to a child that has not been seen yet.
  if (auto found = locate(*current.catalog, current.who(), uri); !found || found->prefix.empty())
    co_await await_children(current, await_listings::of::fleet);
  co_return locate(*current.catalog, current.who(), uri);
}

mcp::outcome unknown_resource(call& current, std::string_view uri) {
  return denied(current,
                rpc::make_failure(
                    rpc::resource_not_found,
                    "Resource not found. Use a URI as resources/list or a resource link gives it.",
                    wire::writer{}.text("uri", shortened(uri, 2000)).finish()));
}

step<mcp::outcome> watch(call& current, subscriber& listener, std::string uri) {
  auto found = co_await find_resource(current, uri);
  if (!found)
    co_return unknown_resource(current, uri);
  if (!found->server->offers_subscriptions)
    co_return invalid_params(fmt::format("{} offers no subscriptions", found->server->entry->name));
  current.record->server = found->server->entry->name;
  auto ending = co_await ask<mcp::outcome>(current.owner, [&](answer<mcp::outcome> reply) {
    current.owner.subscribers.watch(listener, *found, owner_of(current, *found->server),
                                    std::move(reply));
  });
  if (ending && std::holds_alternative<mcp::result>(*ending))
    co_return mcp::result{wire::payload{"{}"}};
  listener.watches.erase(uri);
  co_return ending ? *ending : lost(ending.error(), mcp::executed::no);
}

/// Sets up what a `subscriptions/listen` asks for. The result is the part that is granted.
step<mcp::outcome> open_subscription(call& current) {
  if (!wire::is_object(current.params()["notifications"]) || !current.request.stream)
    co_return invalid_params(
        "Invalid params: notifications must be an object, and the response a stream");
  wire::object filter{current.params()["notifications"]};
  auto& listener = current.owner.subscribers.add(current);
  wire::writer granted;
  for (const auto& about : topics)
    if (filter[about.filter_key] == "true") {
      granted.flag(about.filter_key, true);
      current.owner.subscribers.follow(listener, about.id, *current.catalog);
    }
  auto uris = wire::elements(filter["resourceSubscriptions"]);
  if (uris.size() > most_watches)
    co_return invalid_params(fmt::format("At most {} resources can be watched", most_watches));
  std::vector<std::string_view> watched;
  for (auto uri : uris) {
    auto ending = co_await watch(current, listener, wire::to_string(uri));
    if (std::holds_alternative<mcp::result>(ending))
      watched.push_back(uri);
    if (current.cancelled)
      break;
  }
  current.record->outcome = {};
  if (!uris.empty())
    granted.raw("resourceSubscriptions", wire::array_of(watched));
  co_return mcp::result{wire::payload{granted.finish()}};
}

} // namespace

step<mcp::outcome> list_resources(call& current) {
  const auto& kind =
      current.request.message.method == resource_list.method ? resource_list : template_list;
  co_await await_children(current, await_listings::of::fleet);
  auto shares = shares_for(current);
  if (!shares)
    co_return invalid_params(
        fmt::format("Invalid params: this cursor is not from {}", kind.method));
  co_await fetch_shares(current, kind.method, *shares);
  std::vector<std::string> items;
  wire::writer cursors;
  for (const auto& share : *shares) {
    wire::object page{share.page.text()};
    auto prefix = uri_prefix(*current.catalog, *share.server);
    for (auto item : wire::elements(page[kind.items])) {
      wire::object fields{item};
      if (wire::is_string(fields[kind.uri_key]) && wire::is_string(fields["name"]))
        items.push_back(prefix.empty() ? std::string{item}
                                       : with_prefix(fields, kind.uri_key, prefix));
    }
    // An older child, whose results have no type, ends its list with an empty cursor.
    if (auto next = page["nextCursor"]; wire::is_string(next) && next != share.cursor &&
                                        (next != R"("")" || !page["resultType"].empty()))
      cursors.add({wire::quote(share.server->entry->name), next});
  }
  wire::writer members;
  members.raw(kind.items, wire::array_of(items));
  if (!cursors.empty())
    members.text("nextCursor", to_base64url(cursors.finish()));
  current.owner.subscribers.listed(current, topic::resources);
  co_return own_result(current, members);
}

step<mcp::outcome> read_resource(call& current) {
  auto uri = wire::to_string(current.params()["uri"]);
  auto found = co_await find_resource(current, uri);
  if (!found)
    co_return unknown_resource(current, uri);
  auto request =
      request_for(current, "resources/read", wire::writer{}.text("uri", found->own_uri).finish());
  co_return co_await call_server(current, *found->server, std::move(request), found->prefix);
}

step<mcp::outcome> subscribe(call& current) {
  return watch(current, current.owner.subscribers.of_session(),
               wire::to_string(current.params()["uri"]));
}

step<mcp::outcome> unsubscribe(call& current) {
  current.owner.subscribers.of_session().watches.erase(wire::to_string(current.params()["uri"]));
  co_return mcp::result{wire::payload{"{}"}};
}

step<mcp::outcome> listen(call& current) {
  auto& all = current.owner.subscribers;
  auto ending = co_await governed(current, open_subscription);
  if (const auto* granted = std::get_if<mcp::result>(&ending); granted && !current.cancelled) {
    on_cancel stop{current, [&all, number = current.number] { all.remove(number); }};
    // The wait ends when the subscriber is removed and drops its answer.
    std::ignore = co_await ask<void>(current.owner, [&](answer<void> removed) {
      all.acknowledge(current, granted->object.text(), std::move(removed));
    });
    ending = mcp::cancelled{};
  }
  all.remove(current.number);
  co_return ending;
}

} // namespace graph_os::serving
