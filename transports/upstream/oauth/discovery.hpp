#pragma once

#include <vector>

#include "config/catalog_file/entry.hpp"
#include "config/secrets/http_fetcher.hpp"

namespace graph_os::upstream::oauth {

/// The authorization server of one child. Its URLs have been checked; those it lacks are empty.
struct provider {
  std::string issuer;
  std::string authorization_url;
  std::string token_url;
  std::string registration_url;

  /// The child's name for itself, for the `resource` parameter.
  std::string resource;

  /// The scopes that the child asks for, separated by spaces.
  std::string scope;

  std::vector<std::string> auth_methods;
  std::vector<std::string> grant_types;
  bool offers_pkce = false;
  bool offers_offline_access = false;

  /// Whether it promises an `iss` in every authorization response.
  bool sends_issuer = false;

  /// "basic" or "body": `preferred`, unless it takes a client's secret only the other way.
  std::string auth_style(const std::string& preferred) const;
};

/// Asks the child who issues its tokens, and reads that server's metadata. Blocks. An error
/// names no URL.
expected<provider> discover(const config::http_fetcher& fetcher, const config::child_target& child);

} // namespace graph_os::upstream::oauth
