#pragma once

#include "config/secrets/secrets.hpp"
#include "transports/upstream/oauth/grant.hpp"

namespace graph_os::upstream::oauth {

/// Whether `oauth` can only mean client credentials, so that a person has nothing to log in to.
bool names_token_endpoint(const config::child_target& child);

/// Whether the entry brings an Authorization header of its own, or a password in its URL.
bool has_own_authorization(const config::child_target& child);

/// Fails when the child cannot safely be given a token of ours.
expected<void> check_takes_tokens(const config::child_target& child);

/// Gets the access tokens of one remote child.
class credentials {
public:
  /// `child` has its references resolved. `may_use_login` is false where a person's account would
  /// be lent to callers that the operator did not mean to have it.
  credentials(std::string server, config::child_target child, bool may_use_login,
              config::secrets_ptr secrets);

  /// A token other than `rejected`; an empty one when the entry needs none. Blocks.
  expected<access_token> obtain(std::string_view rejected, timestamp now) const;

  /// What a person can do when the child refuses us and asks for `scope`.
  std::string advice(std::string_view scope) const;

  bool is_for(const config::child_target& child, bool may_use_login) const;

private:
  expected<access_token> renew_login(std::string_view rejected, timestamp now) const;
  expected<access_token> ask_as_client(const grant& known, timestamp now) const;

  std::string server_;
  config::child_target child_;
  config::oauth_client client_;
  bool may_use_login_;
  config::secrets_ptr secrets_;
  std::string grant_name_;
};

} // namespace graph_os::upstream::oauth
