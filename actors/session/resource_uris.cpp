#include "actors/session/resource_uris.hpp"

#include "actors/session/dialect.hpp"
#include "config/settings/url.hpp"

namespace graph_os::serving {
namespace {

constexpr std::string_view our_scheme = "graph-os://";

const server_record* unprefixed_server(const catalog_snapshot& catalog) {
  for (const auto& server : catalog.servers())
    if (server.offers_resources && server.entry->prefix.empty())
      return &server;
  return nullptr;
}

} // namespace

std::string uri_prefix(const catalog_snapshot& catalog, const server_record& server) {
  if (!server.offers_resources ||
      (server.entry->prefix.empty() && unprefixed_server(catalog) == &server))
    return "";
  return fmt::format("{}{}/", our_scheme, config::url_encode(server.entry->name));
}

std::optional<located_resource> locate(const catalog_snapshot& catalog, const caller& who,
                                       std::string_view uri) {
  std::vector<const server_record*> candidates;
  for (const auto& server : catalog.servers())
    if (server.offers_resources && server.visible_to(who) && who.scopes.has(scope::read))
      candidates.push_back(&server);
  bool qualified = uri.starts_with(our_scheme);
  for (const auto* server : candidates) {
    auto prefix = uri_prefix(catalog, *server);
    if (qualified && !prefix.empty() && uri.starts_with(prefix))
      return located_resource{server, std::string{uri.substr(prefix.size())}, prefix};
    if (!qualified && (prefix.empty() || candidates.size() == 1))
      return located_resource{server, std::string{uri}, ""};
  }
  return std::nullopt;
}

std::string with_prefix(const wire::object& object, std::string_view key, std::string_view prefix) {
  if (prefix.empty() || !wire::is_string(object[key]))
    return "";
  return wire::with_member(object, key, fmt::format("\"{}{}", prefix, object[key].substr(1)));
}

mcp::result with_prefixed_uris(mcp::result result, std::string_view prefix) {
  if (prefix.empty() || !result.object.text().contains(R"("uri")"))
    return result;
  auto prefixed = [&](const wire::object& holder) { return with_prefix(holder, "uri", prefix); };
  wire::object fields{result.object.text()};
  auto changed = !fields["contents"].empty()
                     ? rewrite_each(fields, "contents", prefixed)
                     : rewrite_blocks(fields, [&](const wire::object& block) {
                         if (wire::equals(block["type"], "resource_link"))
                           return prefixed(block);
                         auto inner = prefixed(wire::object{block["resource"]});
                         return inner.empty() ? inner : wire::with_member(block, "resource", inner);
                       });
  return changed.empty() ? result : mcp::result{wire::payload{std::move(changed)}};
}

} // namespace graph_os::serving
