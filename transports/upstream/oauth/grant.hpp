#pragma once

#include "config/catalog_file/entry.hpp"
#include "config/secrets/oauth.hpp"
#include "config/secrets/store.hpp"

namespace graph_os::upstream::oauth {

struct access_token {
  std::string value;

  /// Somewhat before it expires, so that no request leaves with a token that dies on the way.
  timestamp renew_at = timestamp::max();

  static access_token from(const config::oauth_token& answer, timestamp now);
};

/// What the secret store keeps about one child: whose tokens it takes and, after a login, those.
struct grant {
  std::string issuer;
  std::string token_url;
  std::string resource;
  std::string scope;

  std::string client_id;

  /// Whether we registered the client. The secret of one in the catalog is not copied here.
  bool registered = false;
  std::string client_secret;
  std::string auth_style;

  access_token access;
  std::string refresh_token;

  bool is_login() const { return !access.value.empty(); }

  /// Whether it was made with the client that the catalog names now.
  bool belongs_to(const config::oauth_client& configured) const;

  /// Fails when the catalog's client has been used with another issuer than `other`.
  expected<void> check_issuer(const std::string& other, const config::oauth_client& configured,
                              std::string_view server) const;

  /// Asks the token endpoint with `fields`, and keeps what it gives. Blocks.
  expected<void> redeem(const config::http_fetcher& fetcher, const config::oauth_client& configured,
                        config::string_map fields, timestamp now);

  std::string to_text() const;

  /// Without a text, an empty grant.
  static expected<grant> from_text(const std::optional<std::string>& text);
};

/// The grant's name in the secret store. It depends on the URL, so that an entry that is pointed
/// elsewhere does not take its tokens along.
std::string grant_name(std::string_view server, std::string_view url);

} // namespace graph_os::upstream::oauth
