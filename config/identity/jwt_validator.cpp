#include "config/identity/jwt_validator.hpp"

#include <algorithm>

#include "config/base/crypto.hpp"

namespace graph_os::config {
namespace {

using namespace std::chrono_literals;

constexpr auto remote_key_lifetime = 300s;
constexpr auto local_key_lifetime = 30s;

/// Tokens of unknown keys cause a burst of three reads, and then one in each interval.
constexpr auto early_read_interval = 5s;
constexpr auto early_read_burst = 2 * early_read_interval;

std::unexpected<token_error> refused(std::string message,
                                     token_error::kind cause = token_error::kind::invalid) {
  return std::unexpected{token_error{cause, std::move(message)}};
}

} // namespace

jwt_validator::jwt_validator(token_policy policy, key_source source)
    : policy_{std::move(policy)}, source_{std::move(source)} {}

expected<std::shared_ptr<jwt_validator>> jwt_validator::make(const settings& values,
                                                             secrets_ptr source) {
  auto policy = read_policy(values);
  if (!policy)
    return fail(policy.error());
  auto validator = std::make_shared<jwt_validator>(std::move(*policy),
                                                   choose_key_source(values, std::move(source)));
  if (!validator->source_.remote)
    if (auto read = validator->refresh_keys({}); !read)
      return fail(read.error());
  return validator;
}

expected<std::shared_ptr<token_validator>> make_validator(const settings& values,
                                                          secrets_ptr source) {
  return jwt_validator::make(values, std::move(source));
}

caller_ptr jwt_validator::cached(std::string_view token, timestamp now) const {
  auto who = cache_.find(token, now);
  return who && !who->scopes.empty() ? std::move(who) : nullptr;
}

token_result jwt_validator::verify(std::string_view token, timestamp now) {
  auto who = authenticate(token, now);
  if (who && (*who)->scopes.empty())
    return refused("the token has none of the scopes read, write, file, audit, admin and approve",
                   token_error::kind::no_scope);
  return who;
}

token_result jwt_validator::authenticate(std::string_view text, timestamp now) {
  if (auto who = cache_.find(text, now))
    return who;
  auto token = parse_token(text);
  if (!token)
    return refused(token.error().message);
  if (!is_known_algorithm(token->algorithm) ||
      (source_.remote && token->algorithm.starts_with("HS")) ||
      (!policy_.algorithms.empty() && !std::ranges::contains(policy_.algorithms, token->algorithm)))
    return refused("the token is signed with an algorithm that is not accepted");
  // The claims come first: a token that they rule out costs no signature check and no fetch.
  auto claimed = read_claims(token->claims, policy_, now);
  if (!claimed)
    return refused(claimed.error().message);
  claimed->token_id = to_hex(sha256({text}).substr(0, 16));
  auto who = std::make_shared<const caller>(std::move(*claimed));

  auto known = candidates(*token);
  if (auto verified = try_keys(text, *token, known, who, now))
    return verified;
  if (std::ranges::none_of(known, [&](const key_ptr& key) {
        return !key->id.empty() && key->id == token->key_id;
      })) {
    auto read = look_for_new_keys(now);
    auto added = candidates(*token);
    std::erase_if(added, [&](const key_ptr& key) { return std::ranges::contains(known, key); });
    if (auto verified = try_keys(text, *token, added, who, now))
      return verified;
    if (!read && source_.remote && known.empty())
      return refused(read.error().message, token_error::kind::unavailable);
  }
  return refused("the signature of the token matches none of the keys of the issuer");
}

key_set jwt_validator::candidates(const signed_token& token) const {
  auto keys = cache_.keys();
  std::erase_if(keys, [&](const key_ptr& key) {
    return !key->allows(token.algorithm) ||
           (!key->id.empty() && !token.key_id.empty() && key->id != token.key_id);
  });
  return keys;
}

caller_ptr jwt_validator::try_keys(std::string_view text, const signed_token& token,
                                   const key_set& keys, const caller_ptr& who, timestamp now) {
  std::scoped_lock lock{checking_[token_cache::hash(text) % checking_.size()]};
  if (auto meanwhile = cache_.find(text, now))
    return meanwhile;
  for (const auto& key : keys) {
    ++signature_checks_;
    if (signature_matches(token, *key)) {
      cache_.insert(text, who, key);
      return who;
    }
  }
  return nullptr;
}

expected<void> jwt_validator::look_for_new_keys(timestamp now) {
  auto reads_before = reads_.load();
  std::scoped_lock lock{reading_};
  if (reads_ != reads_before || early_reads_spent_until_ > now + early_read_burst)
    return last_read_;
  early_reads_spent_until_ = std::max(early_reads_spent_until_, now) + early_read_interval;
  return read_keys(now);
}

expected<void> jwt_validator::refresh_keys(timestamp now) {
  std::scoped_lock lock{reading_};
  return now < keys_due() ? last_read_ : read_keys(now);
}

expected<void> jwt_validator::read_keys(timestamp now) {
  last_read_ =
      source_.read().transform([&](key_set keys) { cache_.replace_keys(std::move(keys)); });
  keys_due_ = now + (source_.remote && last_read_ ? remote_key_lifetime : local_key_lifetime);
  ++reads_;
  return last_read_;
}

} // namespace graph_os::config
