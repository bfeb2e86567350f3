#pragma once

#include <optional>
#include <string>

#include "config/secrets/http_fetcher.hpp"
#include "config/settings/settings.hpp"

namespace graph_os::config {

/// A token endpoint's answer.
struct oauth_token {
  std::string access_token;
  std::string refresh_token;
  std::optional<duration> expires_in;
};

/// Posts `grant` (grant_type and its fields) and the client's `extra_params` to the token endpoint.
/// `client.client_secret` is the secret itself here, or empty for a public client. Blocks. The
/// tokens are remembered for masking. A refusal's message holds the provider's code, such as
/// invalid_grant.
expected<oauth_token> request_token(const http_fetcher& fetcher, const oauth_client& client,
                                    string_map grant);

/// `request_token` for the client-credentials grant, with the client's scope and audience.
expected<oauth_token> request_client_token(const http_fetcher& fetcher, const oauth_client& client);

} // namespace graph_os::config
