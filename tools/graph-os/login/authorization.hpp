#pragma once

#include "transports/upstream/oauth/discovery.hpp"
#include "transports/upstream/oauth/grant.hpp"

namespace graph_os::login {

/// One run of the authorization-code flow with PKCE. Its calls block.
class authorization {
public:
  struct wish {
    std::string server;

    /// With its references resolved.
    config::child_target child;
    std::string redirect_uri;

    /// Beside the scopes that the child or the entry asks for.
    std::string more_scope;

    /// What is stored from before; may be empty.
    upstream::oauth::grant earlier;
  };

  /// Finds the child's authorization server and, unless the entry names a client, registers one.
  static expected<authorization> begin(const config::http_fetcher& fetcher, const wish& wanted);

  /// Where the person signs in.
  std::string url() const;

  /// Where the browser comes back: that of the wish, or a path below it.
  const std::string& redirect_uri() const { return redirect_uri_; }

  /// Whether a redirect with this query answers this run.
  bool is_answered_by(const config::string_map& query) const;

  /// Trades the code in that query for tokens.
  expected<upstream::oauth::grant> finish(const config::http_fetcher& fetcher,
                                          const config::string_map& query, timestamp now) const;

private:
  expected<void> register_client(const config::http_fetcher& fetcher);

  upstream::oauth::provider provider_;
  config::oauth_client configured_;
  upstream::oauth::grant grant_;
  std::string redirect_uri_;
  std::string state_;
  std::string verifier_;
};

} // namespace graph_os::login
