#include "config/secrets/oauth.hpp"

#include "config/base/crypto.hpp"
#include "config/base/text.hpp"
#include "config/secrets/mask.hpp"
#include "config/settings/url.hpp"
#include "config/settings/values.hpp"

namespace graph_os::config {
namespace {

/// The provider's code alone: its description may repeat endpoints and names.
std::string refusal_code(const json& answer) {
  auto code = string_member(answer, "error");
  bool plain = code.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string_view::npos;
  return plain && !code.empty() && code.size() < 64 ? fmt::format(" ({})", code) : "";
}

} // namespace

expected<oauth_token> request_token(const http_fetcher& fetcher, const oauth_client& client,
                                    string_map grant) {
  fetch_request request{.method = "POST",
                        .url = client.token_url,
                        .headers = {{"Accept", "application/json"},
                                    {"Content-Type", "application/x-www-form-urlencoded"}}};
  grant.insert(client.extra_params.begin(), client.extra_params.end());
  if (!client.client_secret.empty() && client.token_auth_style == "basic") {
    // RFC 6749, 2.3.1: both are form-encoded first.
    auto pair = url_encode(client.client_id) + ":" + url_encode(client.client_secret);
    request.headers.emplace("Authorization", "Basic " + to_base64(pair));
  } else {
    grant.emplace("client_id", client.client_id);
    if (!client.client_secret.empty())
      grant.emplace("client_secret", client.client_secret);
  }
  request.body = form_encode(grant);

  auto response = fetcher.fetch(request);
  if (!response)
    return fail("the token endpoint cannot be reached: {}", response.error().message);
  auto answer = json::parse(response->body, nullptr, false);
  oauth_token token{.access_token = std::string{string_member(answer, "access_token")},
                    .refresh_token = std::string{string_member(answer, "refresh_token")}};
  if (response->status != 200 || token.access_token.empty())
    return fail("the token endpoint answered HTTP {} with no token{}", response->status,
                refusal_code(answer));
  if (auto type = string_member(answer, "token_type"); lower(type) == "dpop")
    return fail("the token endpoint gave a DPoP token; only bearer tokens are supported");
  if (auto lifetime = read_positive_seconds(member(answer, "expires_in")))
    token.expires_in = *lifetime;
  auto source = fmt::format("{} {} {}", client.token_url, client.client_id, client.audience);
  remember_secret(token.access_token, source);
  remember_secret(token.refresh_token, source + " refresh");
  return token;
}

expected<oauth_token> request_client_token(const http_fetcher& fetcher,
                                           const oauth_client& client) {
  string_map grant{{"grant_type", "client_credentials"}};
  if (!client.scope.empty())
    grant.emplace("scope", client.scope);
  if (!client.audience.empty())
    grant.emplace("audience", client.audience);
  return request_token(fetcher, client, std::move(grant));
}

} // namespace graph_os::config
