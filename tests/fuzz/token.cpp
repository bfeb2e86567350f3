#include <set>

#include "config/base/crypto.hpp"
#include "config/base/files.hpp"
#include "config/identity/jwt_validator.hpp"
#include "tests/fuzz/targets.hpp"

namespace graph_os::fuzz {
namespace {

constexpr std::string_view hmac_secret = "the secret of the fuzz target, and of nothing else";
constexpr int64_t now_seconds = 1'800'000'000;
constexpr timestamp token_time{std::chrono::seconds{now_seconds}};

config::token_policy token_rules() {
  return {.issuer = "https://issuer.test",
          .audience = "graph-os",
          .mapped_scopes = {{"editors", {scope::write}}},
          .approver_clients = {"console"}};
}

/// The seeds hold a key set, and as `signed-*` all that its discarded private keys ever signed.
struct seed_issuer {
  seed_issuer() {
    for (const auto& file : std::filesystem::directory_iterator{folder})
      if (file.path().filename().string().starts_with("signed-"))
        issued.insert(read_file(file.path()).value());
  }

  std::filesystem::path folder = "tests/fuzz/seeds/token";
  std::set<std::string, std::less<>> issued;
  config::key_set keys = config::jwks_keys(read_file(folder / "keys").value()).value();
  config::jwt_validator validator{token_rules(), {[this] { return keys; }}};
};

void check_refusal(const config::token_result& result) {
  require(result || std::ranges::all_of(result.error().message,
                                        [](char c) { return c >= ' ' && c != '"' && c != '\\'; }),
          "a refusal fits in a header");
}

void check_accepted(const json& header, const json& claims, const caller& who) {
  require(header["alg"] == "HS256" && !header.contains("crit"), "the header is as signed");
  require(claims["iss"] == "https://issuer.test", "the issuer is ours");
  const auto& audience = claims["aud"];
  require(!audience.is_object() && std::count(audience.begin(), audience.end(), "graph-os") > 0,
          "the audience is ours");
  require(claims["exp"].get<double>() > now_seconds - 31, "the token has not expired");
  require(member(claims, "nbf").is_null() || claims["nbf"].get<double>() < now_seconds + 31,
          "the token is valid already");
  require(!who.who.subject.empty() && claims["sub"] == who.who.subject, "the subject is as signed");
  require(!who.scopes.has(scope::approve) || member(claims, "azp") == "console" ||
              member(claims, "client_id") == "console",
          "only an approver's client approves");
}

void sign_and_check(const json& header, const json& claims) {
  config::jwt_validator validator{token_rules(), {[] { return config::hmac_key(hmac_secret); }}};
  auto text = to_base64url(dump(header)) + '.' + to_base64url(dump(claims));
  text += '.' + to_base64url(keyed_hash{hmac_secret}.of({text}));
  auto result = validator.verify(text, token_time);
  check_refusal(result);
  if (!result)
    return;
  check_accepted(header, claims, **result);
  auto choice = std::hash<std::string>{}(text);
  auto& changed = text[choice / 8 % text.size()];
  changed = static_cast<char>(changed ^ (1 << choice % 8));
  require(!validator.verify(text, token_time), "a token with one bit changed is refused");
}

} // namespace

void token(std::string_view input) {
  static seed_issuer issuer;
  auto result = issuer.validator.verify(input, token_time);
  require(result.has_value() == issuer.issued.contains(input), "only a signed token is accepted");
  require(!issuer.validator.cached(input, token_time) == !result, "the cache says the same");
  check_refusal(result);

  auto parts = json::parse(input, nullptr, false);
  if (parts.is_array() && parts.size() == 2)
    sign_and_check(parts[0], parts[1]);
  if (parts.is_object())
    for (const auto& key : config::jwks_keys(input).value_or(config::key_set{}))
      require(key->public_key && !key->allows("HS256"), "a key set gives no HMAC key");
}

} // namespace graph_os::fuzz
