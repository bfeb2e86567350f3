#pragma once

#include <functional>

#include "config/base/json.hpp"
#include "config/identity/keys.hpp"
#include "config/secrets/secrets.hpp"

namespace graph_os::config {

/// Where the keys that check tokens come from.
struct key_source {
  /// Blocks. An error names the setting.
  std::function<expected<key_set>()> read;

  /// Whether that asks the identity provider.
  bool remote = false;
};

/// The metadata of the provider at the URL `issuer`, by OpenID Connect discovery or else RFC 8414.
/// Blocks.
expected<json> discover_provider(const http_fetcher& fetcher, const std::string& issuer);

key_source choose_key_source(const settings& values, secrets_ptr source);

} // namespace graph_os::config
