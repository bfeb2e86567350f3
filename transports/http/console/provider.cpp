#include <fmt/format.h>
#include <mutex>

#include "config/identity/key_source.hpp"
#include "config/secrets/oauth.hpp"
#include "config/settings/url.hpp"
#include "transports/http/console/api.hpp"
#include "transports/http/routing/site.hpp"

// The browser makes the PKCE pair and keeps the token. We only talk to the provider for it, so that
// the page needs no outside request and the provider no CORS.
namespace graph_os::console {
namespace {

using namespace std::chrono_literals;

struct provider_endpoints {
  std::string authorization;
  std::string token;
  bool sends_issuer = false;
};

class provider_desk {
public:
  explicit provider_desk(const sources& from) : from_{from} {}

  /// How to start signing in, less the state and the challenge.
  reply describe(const http::request& asked, std::string_view) {
    auto provider = endpoints();
    if (!provider)
      return wire::writer{}.text("unavailable", provider.error().message).finish();
    auto query = common_fields(asked);
    query.insert({{"response_type", "code"},
                  {"client_id", client_id()},
                  {"audience", from_.settings.auth_jwt_audience},
                  {"scope", fmt::to_string(fmt::join(from_.settings.auth_console_scopes, " "))}});
    const auto& url = provider->authorization;
    return wire::writer{}
        .text("issuer", from_.settings.auth_jwt_issuer)
        .flag("sends_issuer", provider->sends_issuer)
        .text("redirect_uri", query["redirect_uri"])
        .text("authorization_url",
              url + (!url.contains('?') ? "?" : "&") + config::form_encode(query))
        .finish();
  }

  reply redeem(const http::request& asked, std::string_view body) {
    const wire::object given{body};
    if (!wire::is_string(given["code"]) || !wire::is_string(given["verifier"]))
      return trouble(400, "the body must hold a code and its verifier");
    auto grant = common_fields(asked);
    grant.insert({{"grant_type", "authorization_code"},
                  {"code", wire::to_string(given["code"])},
                  {"code_verifier", wire::to_string(given["verifier"])}});
    auto token = endpoints().and_then([&](const provider_endpoints& provider) {
      return config::request_token(from_.secrets->fetcher(), {provider.token, client_id()}, grant);
    });
    if (!token)
      return trouble(400, token.error().message);
    asked.http->add_header("Cache-Control", "no-store");
    return wire::writer{}.text("token", token->access_token).finish();
  }

private:
  std::string client_id() const { return from_.settings.auth_approver_clients.front(); }

  config::string_map common_fields(const http::request& asked) const {
    auto base = http::site::from(from_.settings).value().base_url(asked.http->header("Host"));
    config::string_map fields{{"redirect_uri", base + "/console"}};
    if (config::parse_url(from_.settings.auth_jwt_audience))
      fields.emplace("resource", from_.settings.auth_jwt_audience);
    return fields;
  }

  /// Kept for a while, failures too, because anyone may ask.
  expected<provider_endpoints> endpoints() {
    std::lock_guard lock{mutex_};
    if (auto now = from_.system.now(); now >= stale_at_) {
      known_ = discover();
      stale_at_ = now + (known_ ? 300s : 10s);
    }
    return known_;
  }

  expected<provider_endpoints> discover() const {
    const auto& settings = from_.settings;
    if (!settings.auth_jwt_public_key.empty() || !settings.auth_jwt_secret_ref.empty() ||
        settings.auth_approver_clients.empty() ||
        !config::check_secure_url(settings.auth_jwt_issuer))
      return fail("This service has no identity provider to sign in with.");
    auto metadata = config::discover_provider(from_.secrets->fetcher(), settings.auth_jwt_issuer);
    if (!metadata)
      return fail("The identity provider is not available: {}.", metadata.error().message);
    provider_endpoints found{
        std::string{string_member(*metadata, "authorization_endpoint")},
        std::string{string_member(*metadata, "token_endpoint")},
        member(*metadata, "authorization_response_iss_parameter_supported") == true};
    if (!config::check_secure_url(found.authorization) || !config::check_secure_url(found.token))
      return fail("The identity provider offers no sign-in over HTTPS.");
    return found;
  }

  sources from_;
  std::mutex mutex_;
  expected<provider_endpoints> known_;
  instant stale_at_;
};

} // namespace

http::route_list provider_routes(const sources& from) {
  auto desk = std::make_shared<provider_desk>(from);
  lane visits{from.system, 4};
  http::route_list made{
      visits.route("GET", "/console/sign-in", {}, std::bind_front(&provider_desk::describe, desk)),
      visits.route("POST", "/console/sign-in", {}, std::bind_front(&provider_desk::redeem, desk))};
  for (auto& one : made)
    one.access = http::open_to::own_pages;
  return made;
}

} // namespace graph_os::console
