#include "config/identity/process_identity.hpp"

#include <algorithm>

#include "config/base/crypto.hpp"
#include "config/base/text.hpp"
#include "config/identity/jwt_validator.hpp"
#include "config/identity/local_principal.hpp"
#include "config/secrets/oauth.hpp"
#include "config/settings/values.hpp"

namespace graph_os::config {
namespace {

using namespace std::chrono_literals;

/// The caller of this process's own calls.
expected<caller_ptr> own_caller(caller who, std::optional<scope_set> most, std::string id) {
  if (most) {
    auto held = who.scopes;
    who.scopes = held.narrowed_to(*most);
    if (who.scopes.empty())
      return fail("--scope leaves nothing: the identity has only \"{}\"", held.to_string());
  }
  // One id for the life of the process, however often its token is renewed.
  who.token_id = std::move(id);
  return std::make_shared<const caller>(std::move(who));
}

class local_identity final : public process_identity {
public:
  explicit local_identity(caller_ptr who) : who_{std::move(who)} {}

  expected<caller_ptr> current(timestamp) const override { return who_; }
  expected<void> renew(timestamp) override { return {}; }
  timestamp renewal_due() const override { return timestamp::max(); }
  std::shared_ptr<token_validator> validator() const override { return nullptr; }

private:
  caller_ptr who_;
};

/// Signs a token with a key that never leaves this function, and has it checked like any other.
expected<caller> bootstrap_local(timestamp now) {
  const principal local = local_principal();
  token_policy policy{.issuer = local.issuer, .audience = "graph-os"};
  auto key = random_bytes(32);
  auto token =
      sign_token(make_claims(policy, local.subject, "admin", now, 60s), "HS256", key).value_or("");
  auto verified = jwt_validator{policy, {[&] { return hmac_key(key); }}}.verify(token, now);
  wipe(key);
  wipe(token);
  if (!verified)
    return fail("the local identity cannot be made: {}", verified.error().message);
  auto who = **verified;
  who.local = true;
  who.expires = timestamp::max();
  return who;
}

/// An identity that a provider or an operator issued.
class issued_identity final : public process_identity {
public:
  issued_identity(const settings& values, secrets_ptr source,
                  std::shared_ptr<jwt_validator> validator, std::optional<scope_set> most)
      : reference_{values.kg_auth_token_ref},
        client_{values.kg_identity_oauth2},
        makes_calls_{values.mcp_transport == transport::stdio},
        most_{most},
        secrets_{std::move(source)},
        validator_{std::move(validator)} {}

  expected<caller_ptr> current(timestamp now) const override {
    std::scoped_lock lock{mutex_};
    if (now < who_->expires)
      return who_;
    return fail("the process identity has expired and is not renewed yet{}",
                failure_.empty() ? "" : ": " + failure_);
  }

  expected<void> renew(timestamp now) override {
    std::scoped_lock renewing{renewing_};
    auto keys = validator_->refresh_keys(now);
    if (now < token_due_.load())
      return keys;
    auto who = obtain(now);
    std::scoped_lock lock{mutex_};
    if (!who) {
      failure_ = fmt::format("{}: {}", client_ ? "KG_IDENTITY_OAUTH2" : "KG_AUTH_TOKEN_REF",
                             who.error().message);
      token_due_ = now + retry_;
      retry_ = std::min<duration>(retry_ * 2, client_ ? 15s : 4s);
      return fail("{}", failure_);
    }
    who_ = *who;
    failure_.clear();
    retry_ = 1s;
    // Halfway to its expiry. A reference is cheap to read, so a rotation is seen much sooner.
    auto left = who_->expires - clock_leeway - now;
    token_due_ = now + std::clamp<duration>(left / 2, 1s, client_ ? 24h : 30s);
    return {};
  }

  timestamp renewal_due() const override {
    return std::min(token_due_.load(), validator_->keys_due());
  }

  std::shared_ptr<token_validator> validator() const override { return validator_; }

private:
  expected<std::string> read_token() const {
    if (!client_)
      return secrets_->resolve(reference_);
    auto client = *client_;
    return store(client.client_secret, secrets_->resolve(client.client_secret))
        .and_then([&] { return request_client_token(secrets_->fetcher(), client); })
        .transform([](const oauth_token& token) { return token.access_token; });
  }

  expected<caller_ptr> obtain(timestamp now) const {
    auto token = read_token();
    if (!token)
      return fail(token.error());
    // A network service makes no calls of its own, so its token needs no scope.
    auto who = makes_calls_ ? validator_->verify(trim(*token), now)
                            : validator_->authenticate(trim(*token), now);
    if (!who)
      return fail("{}", who.error().message);
    if (makes_calls_ && who_ && (*who)->who != who_->who)
      return fail("the new token is of another subject; restart to act as that one");
    return own_caller(**who, most_, id_);
  }

  std::string reference_;
  std::optional<oauth_client> client_;
  bool makes_calls_;
  std::optional<scope_set> most_;
  secrets_ptr secrets_;
  std::shared_ptr<jwt_validator> validator_;
  std::string id_ = random_id();

  std::mutex renewing_;
  duration retry_ = 1s;
  std::atomic<timestamp> token_due_{timestamp{}};

  mutable std::mutex mutex_;
  caller_ptr who_;
  std::string failure_;
};

/// What rules out the local identity, or "" when nothing does.
std::string why_not_local(const settings& values) {
  if (values.mcp_transport != transport::stdio)
    return "the streamable-http transport";
  if (values.deployment_profile != profile::tiny)
    return fmt::format("DEPLOYMENT_PROFILE {}", to_string(values.deployment_profile));
  if (!values.graph_service_endpoints.empty())
    return "GRAPH_SERVICE_ENDPOINTS";
  for (const auto& [name, origin] : values.origins)
    if (name.starts_with("AUTH_"))
      return name;
  return "";
}

expected<void> check_secrets(const settings& values, const secrets& source) {
  for (const auto& [name, reference] : secret_references(values))
    if (name != "AUTH_SIGNING_KEY_REF")
      if (auto secret = source.resolve(reference); !secret)
        return fail("{}: {}", name, secret.error().message);
  return {};
}

} // namespace

expected<identity_source> choose_identity(const settings& values) {
  bool by_reference = !values.kg_auth_token_ref.empty();
  bool by_client = values.kg_identity_oauth2.has_value();
  if (by_reference && by_client)
    return fail("KG_AUTH_TOKEN_REF and KG_IDENTITY_OAUTH2 are both set; keep exactly one");
  if (by_reference || by_client)
    return read_policy(values).transform([&](const token_policy&) {
      return by_client ? identity_source::client_credentials : identity_source::token_reference;
    });
  if (auto reason = why_not_local(values); !reason.empty())
    return fail(
        "{} needs a process identity: set KG_AUTH_TOKEN_REF or KG_IDENTITY_OAUTH2, with "
        "AUTH_JWT_ISSUER and AUTH_JWT_AUDIENCE. With no identity provider, "
        "`graph-os init --profile single-node-prod --local-issuer` makes all of them",
        reason);
  return identity_source::local;
}

expected<std::shared_ptr<process_identity>> start_identity(const settings& values,
                                                           secrets_ptr source, timestamp now,
                                                           std::optional<scope_set> most) {
  auto chosen = choose_identity(values);
  if (!chosen)
    return fail(chosen.error());
  if (*chosen == identity_source::local)
    return bootstrap_local(now)
        .and_then([&](const caller& who) { return own_caller(who, most, random_id()); })
        .transform([](const caller_ptr& who) { return std::make_shared<local_identity>(who); });

  auto validator =
      check_secrets(values, *source).and_then([&] { return jwt_validator::make(values, source); });
  if (!validator)
    return fail(validator.error());
  auto identity = std::make_shared<issued_identity>(values, source, *validator, most);
  return identity->renew(now).transform([&] { return identity; });
}

expected<scope_set> parse_scopes(std::string_view names) {
  auto scopes = read_scopes(names);
  if (!scopes || scopes->empty())
    return fail("--scope {}", scopes ? "names no scope" : scopes.error().message);
  return scopes;
}

} // namespace graph_os::config
