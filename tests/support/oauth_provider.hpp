#pragma once

#include <mutex>

#include "config/base/json.hpp"
#include "config/secrets/http_fetcher.hpp"

namespace graph_os::test {

/// A protected child and its authorization server, with no network between. A refresh token
/// works once.
class oauth_provider final : public config::http_fetcher {
public:
  static constexpr const char* child_url = "https://child.test/mcp";
  static constexpr const char* issuer = "https://as.test";

  json resource{{"resource", child_url}, {"authorization_servers", {issuer}}};
  json metadata{{"issuer", issuer},
                {"authorization_endpoint", "https://as.test/authorize"},
                {"token_endpoint", "https://as.test/token"},
                {"registration_endpoint", "https://as.test/register"},
                {"code_challenge_methods_supported", {"S256"}},
                {"authorization_response_iss_parameter_supported", true}};
  json registration{{"client_id", "registered"}};
  std::string resource_url = "https://child.test/.well-known/oauth-protected-resource/mcp";
  mutable std::vector<config::fetch_request> token_requests;

  expected<config::fetch_response> fetch(const config::fetch_request& request) const override {
    std::scoped_lock lock{mutex_};
    if (request.url == child_url)
      return config::fetch_response{401, {{"www-authenticate", R"(Bearer scope="basic")"}}};
    if (request.url == resource_url)
      return config::fetch_response{200, {}, dump(resource)};
    if (request.url.ends_with("/.well-known/openid-configuration"))
      return config::fetch_response{200, {}, dump(metadata)};
    if (request.url.ends_with("/register"))
      return config::fetch_response{201, {}, dump(registration)};
    return request.url.ends_with("/token") ? issue(request) : config::fetch_response{404};
  }

private:
  config::fetch_response issue(const config::fetch_request& request) const {
    auto live = fmt::format("=refresh-{}&", token_requests.size());
    if (request.body.contains("=refresh_token") && !request.body.contains(live))
      return {400, {}, R"({"error":"invalid_grant"})"};
    token_requests.push_back(request);
    return {200,
            {},
            dump({{"access_token", fmt::format("access-{}", token_requests.size())},
                  {"refresh_token", fmt::format("refresh-{}", token_requests.size())},
                  {"expires_in", 3600}})};
  }

  mutable std::mutex mutex_;
};

} // namespace graph_os::test
