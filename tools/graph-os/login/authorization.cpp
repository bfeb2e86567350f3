#include "tools/graph-os/login/authorization.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "config/base/crypto.hpp"
#include "config/base/json.hpp"
#include "config/base/text.hpp"
#include "config/settings/url.hpp"

namespace graph_os::login {
namespace {

using config::value_of;

constexpr std::string_view offline_access = "offline_access";

std::string scope_union(std::initializer_list<std::string_view> scopes) {
  std::set<std::string_view> names;
  for (auto scope : scopes)
    for (auto name : split(scope, " "))
      names.insert(name);
  return fmt::to_string(fmt::join(names, " "));
}

bool offers(const std::vector<std::string>& names, std::string_view name) {
  return names.empty() || std::ranges::contains(names, name);
}

std::string provider_words(std::string_view code, std::string_view description) {
  return printable(shortened(trim(fmt::format("{} {}", code, description)), 300));
}

} // namespace

expected<authorization> authorization::begin(const config::http_fetcher& fetcher,
                                             const wish& wanted) {
  auto found = upstream::oauth::discover(fetcher, wanted.child);
  if (!found)
    return fail(found.error());
  if (found->authorization_url.empty() || found->token_url.empty())
    return fail("the authorization server offers no login for people");
  if (!found->offers_pkce)
    return fail("the authorization server does not offer PKCE with S256, which a login needs");

  authorization run;
  run.configured_ = wanted.child.oauth.value_or(config::oauth_client{});
  const auto& client = run.configured_;
  if (auto same = wanted.earlier.check_issuer(found->issuer, client, wanted.server); !same)
    return fail(same.error());
  auto scope = scope_union({client.scope.empty() ? found->scope : client.scope, wanted.more_scope,
                            wanted.earlier.issuer == found->issuer ? wanted.earlier.scope : ""});
  // On its own, offline_access would stand in for the provider's default scopes.
  if (found->offers_offline_access && !scope.empty())
    scope = scope_union({scope, offline_access});
  run.grant_ = {.issuer = found->issuer,
                .token_url = found->token_url,
                .resource = found->resource,
                .scope = scope,
                .client_id = client.client_id,
                .auth_style = found->auth_style(client.token_auth_style)};
  run.provider_ = std::move(*found);
  run.redirect_uri_ = wanted.redirect_uri;
  run.state_ = random_id();
  run.verifier_ = to_base64url(random_bytes(32));
  if (!client.client_id.empty())
    return run;
  // Without `iss`, only the path tells this provider's answer from another's.
  if (!run.provider_.sends_issuer)
    run.redirect_uri_ += "/" + sha256_hex(run.grant_.issuer).substr(0, 32);
  return run.register_client(fetcher).transform([&] { return run; });
}

expected<void> authorization::register_client(const config::http_fetcher& fetcher) {
  if (provider_.registration_url.empty())
    return fail(
        "the authorization server does not register clients; make one there, and put its "
        "\"client_id\" in the entry's \"oauth\"");
  std::string method = offers(provider_.auth_methods, "none") ? "none"
                       : grant_.auth_style == "basic"         ? "client_secret_basic"
                                                              : "client_secret_post";
  json wanted{{"client_name", "graph-os"},
              {"application_type", "native"},
              {"redirect_uris", {redirect_uri_}},
              {"response_types", {"code"}},
              {"grant_types", {"authorization_code"}},
              {"token_endpoint_auth_method", method}};
  if (offers(provider_.grant_types, "refresh_token"))
    wanted["grant_types"].push_back("refresh_token");
  auto response = fetcher.fetch(
      {.method = "POST",
       .url = provider_.registration_url,
       .headers = {{"Accept", "application/json"}, {"Content-Type", "application/json"}},
       .body = dump(wanted)});
  if (!response)
    return fail("the authorization server cannot be reached: {}", response.error().message);
  auto made = json::parse(response->body, nullptr, false);
  grant_.client_id = string_member(made, "client_id");
  if (response->status / 100 != 2 || grant_.client_id.empty())
    return fail(
        "the authorization server did not register a client (HTTP {}) {}", response->status,
        provider_words(string_member(made, "error"), string_member(made, "error_description")));
  if (auto chosen = string_member(made, "token_endpoint_auth_method"); !chosen.empty())
    method = chosen;
  else if (provider_.auth_methods.empty() && !string_member(made, "client_secret").empty())
    method = "client_secret_basic";
  grant_.registered = true;
  grant_.client_secret = method == "none" ? "" : string_member(made, "client_secret");
  grant_.auth_style = method == "client_secret_basic" ? "basic" : "body";
  return {};
}

std::string authorization::url() const {
  config::string_map query{{"response_type", "code"},
                           {"client_id", grant_.client_id},
                           {"redirect_uri", redirect_uri_},
                           {"state", state_},
                           {"code_challenge", to_base64url(sha256({verifier_}))},
                           {"code_challenge_method", "S256"},
                           {"resource", grant_.resource},
                           {"scope", grant_.scope},
                           {"audience", configured_.audience}};
  std::erase_if(query, [](const auto& field) { return field.second.empty(); });
  // OpenID Connect grants offline access only when the person is asked.
  if (grant_.scope.contains(offline_access))
    query.emplace("prompt", "consent");
  const auto& page = provider_.authorization_url;
  return page + (!page.contains('?') ? "?" : "&") + config::form_encode(query);
}

bool authorization::is_answered_by(const config::string_map& query) const {
  return same_secret(value_of(query, "state"), state_);
}

expected<upstream::oauth::grant> authorization::finish(const config::http_fetcher& fetcher,
                                                       const config::string_map& query,
                                                       timestamp now) const {
  if (!is_answered_by(query))
    return fail("the answer belongs to another login");
  // Before anything else in it is believed, an error included.
  if ((provider_.sends_issuer || query.contains("iss")) && value_of(query, "iss") != grant_.issuer)
    return fail("the answer does not come from the server's own authorization server");
  if (query.contains("error") || value_of(query, "code").empty())
    return fail("the login was refused: {}",
                provider_words(value_of(query, "error"), value_of(query, "error_description")));
  auto made = grant_;
  return made
      .redeem(fetcher, configured_,
              {{"grant_type", "authorization_code"},
               {"code", std::string{value_of(query, "code")}},
               {"code_verifier", verifier_},
               {"redirect_uri", redirect_uri_}},
              now)
      .transform([&] { return made; });
}

} // namespace graph_os::login
