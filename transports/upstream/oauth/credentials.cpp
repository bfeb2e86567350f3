#include "transports/upstream/oauth/credentials.hpp"

#include <algorithm>

#include "config/base/text.hpp"
#include "transports/upstream/oauth/address.hpp"
#include "transports/upstream/oauth/challenge.hpp"
#include "transports/upstream/oauth/discovery.hpp"

namespace graph_os::upstream::oauth {
namespace {

bool is_good(const access_token& token, std::string_view rejected, timestamp now) {
  return token.value != rejected && now < token.renew_at;
}

/// Has the store read again soon, so that a login or its removal reaches a process that runs.
access_token looked_up_again(access_token token, timestamp now) {
  token.renew_at = std::min<timestamp>(token.renew_at, now + std::chrono::seconds{30});
  return token;
}

} // namespace

bool names_token_endpoint(const config::child_target& child) {
  return child.oauth && !child.oauth->token_url.empty() && !child.oauth->client_secret.empty();
}

bool has_own_authorization(const config::child_target& child) {
  auto place = locate(child.url);
  return (place && !place->user.empty()) ||
         std::ranges::any_of(child.headers, [](const auto& header) {
           return lower(header.first) == "authorization";
         });
}

expected<void> check_takes_tokens(const config::child_target& child) {
  if (has_own_authorization(child))
    return fail("OAuth cannot be used beside an Authorization header or a password in \"url\"");
  if (auto place = locate(child.url); !place || !place->is_secure())
    return fail("OAuth needs a \"url\" with https, unless it is on loopback");
  return {};
}

credentials::credentials(std::string server, config::child_target child, bool may_use_login,
                         config::secrets_ptr secrets)
    : server_{std::move(server)},
      child_{std::move(child)},
      client_{child_.oauth.value_or(config::oauth_client{})},
      may_use_login_{may_use_login},
      secrets_{std::move(secrets)},
      grant_name_{grant_name(server_, child_.url)} {}

bool credentials::is_for(const config::child_target& child, bool may_use_login) const {
  return child == child_ && may_use_login == may_use_login_;
}

expected<access_token> credentials::obtain(std::string_view rejected, timestamp now) const {
  if (auto safe = check_takes_tokens(child_); !safe)
    return child_.oauth ? fail(safe.error()) : expected<access_token>{};
  if (names_token_endpoint(child_))
    return config::request_client_token(secrets_->fetcher(), client_)
        .transform([&](const auto& answer) { return access_token::from(answer, now); });
  auto known = secrets_->store().get(grant_name_).and_then(grant::from_text);
  if (!known)
    return fail(known.error());
  if (may_use_login_ && known->is_login() && known->belongs_to(client_))
    return (is_good(known->access, rejected, now) ? known->access : renew_login(rejected, now))
        .transform([&](access_token token) { return looked_up_again(std::move(token), now); });
  if (!client_.client_secret.empty())
    return ask_as_client(*known, now);
  if (child_.oauth)
    return fail("the child needs a login; {}", advice(""));
  return looked_up_again({}, now);
}

expected<access_token> credentials::renew_login(std::string_view rejected, timestamp now) const {
  auto renew = [&](const std::optional<std::string>& text) -> expected<std::string> {
    auto login = grant::from_text(text);
    if (!login)
      return fail(login.error());
    // Another process may have renewed it while we waited for the lock.
    if (login->is_login() && is_good(login->access, rejected, now))
      return login->to_text();
    if (login->refresh_token.empty())
      return fail("it has lapsed, and came with no refresh token");
    return login
        ->redeem(secrets_->fetcher(), client_,
                 {{"grant_type", "refresh_token"}, {"refresh_token", login->refresh_token}}, now)
        .transform([&] { return login->to_text(); });
  };
  auto renewed = secrets_->store().update(grant_name_, renew).and_then(grant::from_text);
  if (!renewed)
    return fail("the child's login cannot be renewed: {}; {}", renewed.error().message, advice(""));
  return renewed->access;
}

expected<access_token> credentials::ask_as_client(const grant& known, timestamp now) const {
  auto found = discover(secrets_->fetcher(), child_);
  if (!found)
    return fail(found.error());
  if (auto same = known.check_issuer(found->issuer, client_, server_); !same)
    return fail(same.error());
  auto client = client_;
  client.token_url = found->token_url;
  client.token_auth_style = found->auth_style(client.token_auth_style);
  client.extra_params.emplace("resource", found->resource);
  if (client.scope.empty())
    client.scope = found->scope;
  auto answer = config::request_client_token(secrets_->fetcher(), client);
  if (!answer)
    return fail("{}; if the client is meant for a person's login, {}", answer.error().message,
                advice(""));
  if (!known.belongs_to(client_)) {
    grant first_use{.issuer = found->issuer, .client_id = client.client_id};
    if (auto kept = secrets_->store().set(grant_name_, first_use.to_text()); !kept)
      return fail(kept.error());
  }
  return access_token::from(*answer, now);
}

std::string credentials::advice(std::string_view scope) const {
  if (names_token_endpoint(child_))
    return "the operator must check the entry's \"oauth\"";
  if (!check_takes_tokens(child_))
    return "the operator must check the entry's credentials";
  if (!may_use_login_)
    return fmt::format(
        "the operator must give the entry credentials, or run `{}` and set \"isolation\" to "
        "\"shared\", since every caller then acts as that account",
        login_command(server_, scope));
  return fmt::format("a person must run `{}`", login_command(server_, scope));
}

} // namespace graph_os::upstream::oauth
