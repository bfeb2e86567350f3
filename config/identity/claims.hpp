#pragma once

#include "config/base/json.hpp"
#include "config/settings/settings.hpp"

namespace graph_os::config {

/// How far the issuer's clock may differ from ours.
inline constexpr std::chrono::seconds clock_leeway{30};

/// What a token must say, and what that then allows.
struct token_policy {
  std::string issuer;
  std::string audience;

  /// Empty allows all that fit the key.
  std::vector<std::string> algorithms;
  scope_map mapped_scopes;
  std::vector<std::string> approver_clients;
};

/// Reads and checks the AUTH_* settings. An error names the setting.
expected<token_policy> read_policy(const settings& values);

/// The caller that the claims describe, if they hold now. `expires` includes the leeway, and the
/// scopes may be empty.
expected<caller> read_claims(const json& claims, const token_policy& policy, timestamp now);

/// The claims of a token that we issue ourselves.
json make_claims(const token_policy& policy, std::string_view subject, std::string_view scopes,
                 timestamp now, duration lifetime);

} // namespace graph_os::config
