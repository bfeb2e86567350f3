#include "transports/upstream/oauth/discovery.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "config/base/json.hpp"
#include "config/base/text.hpp"
#include "transports/upstream/oauth/address.hpp"
#include "transports/upstream/oauth/challenge.hpp"

namespace graph_os::upstream::oauth {
namespace {

constexpr int most_redirects = 5;

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::contains(names, name);
}

std::vector<std::string> strings_of(const json& document, std::string_view key) {
  std::vector<std::string> strings;
  for (const auto& item : member(document, key))
    if (item.is_string())
      strings.push_back(item);
  return strings;
}

std::string without_final_slash(std::string_view text) {
  return std::string{text.substr(0, text.size() - (text.ends_with('/') ? 1 : 0))};
}

class explorer {
public:
  explorer(const config::http_fetcher& fetcher, address child)
      : fetcher_{fetcher}, child_{std::move(child)} {}

  /// Makes a request without a token, to be told how to get one.
  expected<challenge> provoke(const config::string_map& headers) const {
    config::fetch_request request{.method = "POST",
                                  .headers = headers,
                                  .body = R"({"jsonrpc":"2.0","id":0,"method":"ping"})"};
    request.headers["Accept"] = "application/json, text/event-stream";
    request.headers["Content-Type"] = "application/json";
    auto response = fetch(child_, request);
    if (!response)
      return fail("the server cannot be reached: {}", response.error().message);
    return parse_challenge(config::value_of(response->headers, "www-authenticate"));
  }

  /// Fills in the resource, the issuer and the scope.
  expected<provider> read_resource(const challenge& hint) const {
    auto document = first_document(resource_documents(hint));
    if (!document)
      return fail("the server's resource metadata {}", document.error().message);
    provider found{.resource = child_.origin + without_final_slash(child_.path),
                   .scope = hint.scope};
    if (document->is_null()) {
      // A server of 2025-03-26 has no such document, and issues its own tokens.
      found.issuer = child_.origin;
      return found;
    }
    found.resource = string_member(*document, "resource");
    if (!covers_child(found.resource))
      return fail("the server's resource metadata describes another server");
    auto issuers = strings_of(*document, "authorization_servers");
    if (issuers.empty())
      return fail("the server's resource metadata names no authorization server");
    found.issuer = issuers.front();
    if (found.scope.empty())
      found.scope = fmt::to_string(fmt::join(strings_of(*document, "scopes_supported"), " "));
    return found;
  }

  /// Fills in the rest.
  expected<provider> read_issuer(provider found) const {
    auto document =
        trusted(found.issuer).transform(issuer_documents).and_then([&](const auto& urls) {
          return first_document(urls);
        });
    if (!document)
      return fail("the authorization server {}", document.error().message);
    if (document->is_null())
      return fail("the server publishes no OAuth metadata");
    // With or without a final slash, an issuer has the same well-known URL.
    auto issuer = string_member(*document, "issuer");
    if (without_final_slash(issuer) != without_final_slash(found.issuer))
      return fail("the authorization server's metadata names another issuer");
    found.issuer = issuer;
    for (auto [key, url] : {std::pair{"authorization_endpoint", &found.authorization_url},
                            std::pair{"token_endpoint", &found.token_url},
                            std::pair{"registration_endpoint", &found.registration_url}}) {
      *url = string_member(*document, key);
      if (auto place = trusted(*url); place)
        *url = place->url();
      else if (!url->empty())
        return fail("the authorization server's {} {}", key, place.error().message);
    }
    found.auth_methods = strings_of(*document, "token_endpoint_auth_methods_supported");
    found.grant_types = strings_of(*document, "grant_types_supported");
    found.offers_pkce = lists(strings_of(*document, "code_challenge_methods_supported"), "S256");
    found.offers_offline_access =
        lists(strings_of(*document, "scopes_supported"), "offline_access");
    found.sends_issuer =
        member(*document, "authorization_response_iss_parameter_supported") == true;
    return found;
  }

private:
  std::vector<std::string> resource_documents(const challenge& hint) const {
    if (!hint.resource_metadata.empty())
      return {hint.resource_metadata};
    auto root = child_.origin + "/.well-known/oauth-protected-resource";
    std::vector urls{root + without_final_slash(child_.path), root};
    auto exact = address{root, child_.path == "/" ? "" : child_.path, child_.query}.url();
    if (exact != urls.front())
      urls.insert(urls.begin(), exact);
    return urls;
  }

  static std::vector<std::string> issuer_documents(const address& issuer) {
    auto path = without_final_slash(issuer.path);
    return {issuer.origin + "/.well-known/oauth-authorization-server" + path,
            issuer.origin + "/.well-known/openid-configuration" + path,
            issuer.origin + path + "/.well-known/openid-configuration"};
  }

  /// Otherwise a child could have us fetch it a token that is meant for another.
  bool covers_child(const std::string& resource) const {
    auto place = locate(resource);
    return place && place->origin == child_.origin && !resource.contains('#') &&
           (place->query.empty() || place->query == child_.query) &&
           (child_.path + "/").starts_with(without_final_slash(place->path) + "/");
  }

  /// A URL that the child or its provider chose.
  expected<address> trusted(const std::string& url) const {
    auto place = locate(url);
    if (place && !place->is_secure())
      return fail("is not at an https URL");
    if (place && place->loopback && !child_.loopback)
      return fail("is on this machine, while the server is not");
    return place;
  }

  expected<config::fetch_response> fetch(address place, config::fetch_request request) const {
    for (int redirects = 0;; ++redirects) {
      request.url = place.url();
      auto response = fetcher_.fetch(request);
      if (!response || response->status / 100 != 3 || redirects == most_redirects)
        return response;
      std::string location{config::value_of(response->headers, "location")};
      auto next = locate_beside(place, location);
      // Only a request that carries nothing of ours may leave its origin.
      if (!next && request.method == "GET")
        next = trusted(location);
      if (!next)
        return fail("it redirects to an address that {}", next.error().message);
      place = std::move(*next);
    }
  }

  /// The first JSON object at one of `urls`; null when there is none.
  expected<json> first_document(const std::vector<std::string>& urls) const {
    for (const auto& url : urls) {
      auto place = trusted(url);
      if (!place)
        return fail(place.error());
      auto response = fetch(*place, {.headers = {{"Accept", "application/json"}}});
      if (!response)
        return fail("cannot be reached: {}", response.error().message);
      if (response->status >= 500)
        return fail("is not available: HTTP {}", response->status);
      if (auto document = json::parse(response->body, nullptr, false);
          response->status == 200 && document.is_object())
        return document;
    }
    return json{};
  }

  const config::http_fetcher& fetcher_;
  address child_;
};

} // namespace

std::string provider::auth_style(const std::string& preferred) const {
  bool basic = lists(auth_methods, "client_secret_basic");
  if (basic == lists(auth_methods, "client_secret_post"))
    return preferred;
  return basic ? "basic" : "body";
}

expected<provider> discover(const config::http_fetcher& fetcher,
                            const config::child_target& child) {
  auto place = locate(child.url);
  if (!place)
    return fail("\"url\" {}", place.error().message);
  explorer search{fetcher, *place};
  return search.provoke(child.headers)
      .and_then([&](const challenge& hint) { return search.read_resource(hint); })
      .and_then([&](provider found) { return search.read_issuer(std::move(found)); });
}

} // namespace graph_os::upstream::oauth
