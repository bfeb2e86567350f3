#include "config/identity/validator.hpp"

#include <catch2/catch.hpp>
#include <random>
#include <thread>

#include "config/identity/token_cache.hpp"
#include "tests/unit/identity/provider.hpp"

namespace graph_os::config {
namespace {

using namespace std::chrono_literals;
using Catch::Matchers::Contains;
using test::claims;
using test::error_of;
using test::hmac_token;
using test::start;

auto validator_of(const test::provider& id) {
  return make_validator(id.load().value(), id.secrets()).value();
}

std::optional<token_error::kind> refusal(const token_result& result) {
  return result ? std::nullopt : std::optional{result.error().cause};
}

} // namespace

TEST_CASE("a token must have our issuer, our audience, a subject and a time that holds") {
  auto [changes, message] = GENERATE(table<std::string, std::string>({
      {"{}", ""},
      {R"({"aud": ["other", "graph-os"]})", ""},
      {R"({"exp": 1799999971, "nbf": 1800000030})", ""},
      {R"({"exp": 1e300})", ""},
      {R"({"exp": 1799999970})", "the token has expired"},
      {R"({"exp": -1e300})", "the token has expired"},
      {R"({"exp": null})", "the token has no expiry time"},
      {R"({"exp": "1800003600"})", "the token has no expiry time"},
      {R"({"nbf": 1800000031})", "the token is not valid yet"},
      {R"({"iss": "https://id.example/"})", "the token is from another issuer"},
      {R"({"aud": ["graph-os2"]})", "the token is for another audience"},
      {R"({"aud": {"a": "graph-os"}})", "the token is for another audience"},
      {R"({"sub": 7})", "the token has no subject"},
      {R"({"typ": "ID"})", "the token is not an access token"},
  }));
  test::provider id;
  id.use_hmac();
  CAPTURE(changes);
  CHECK(error_of(validator_of(id)->verify(hmac_token(claims(json::parse(changes))), start)) ==
        message);
}

TEST_CASE("only the header of a signed access token passes") {
  test::provider id;
  id.use_hmac();
  auto validator = validator_of(id);
  auto verify = [&](const char* header) {
    return validator->verify(hmac_token(claims(), json::parse(header)), start);
  };
  CHECK(verify(R"({"alg": "HS256", "typ": "application/AT+JWT", "kid": "any"})"));
  for (const auto* header :
       {R"({"alg": "none"})", R"({"alg": "hs256"})", R"({"alg": "HS512"})", R"({"alg": 1})",
        R"({"alg": "RS256"})", R"({"alg": "HS256", "typ": "logout+jwt"})",
        R"({"alg": "HS256", "kid": {}})", R"({"alg": "HS256", "crit": ["b64"]})", "[]"})
    CHECK(refusal(verify(header)) == token_error::kind::invalid);
  CHECK_FALSE(validator->verify(test::unsigned_token({{"alg", "none"}}, claims()) + ".", start));
}

TEST_CASE("a token with more after the JSON of its header or claims is refused") {
  test::provider id;
  id.use_hmac();
  auto passes = [&](const std::string& after_header, const std::string& after_claims) {
    auto text = to_base64url(R"({"alg":"HS256"})" + after_header) + "." +
                to_base64url(dump(claims()) + after_claims);
    text += "." + to_base64url(keyed_hash{test::hmac_secret}.of({text}));
    return validator_of(id)->verify(text, start).has_value();
  };
  const std::string more{"\0x", 2};
  CHECK(passes("", ""));
  CHECK_FALSE(passes(more, ""));
  CHECK_FALSE(passes("", more));
}

TEST_CASE("a public key is never taken for an HMAC secret") {
  auto pair = generate_rsa_key().value();
  test::provider id;
  id.environment["AUTH_JWT_PUBLIC_KEY"] = id.write("key.pem", pair.public_pem);
  auto validator = validator_of(id);
  CHECK(validator->verify(sign_token(claims(), "RS256", pair.private_pem).value(), start));
  CHECK(refusal(validator->verify(hmac_token(claims(), {{"alg", "HS256"}}, pair.public_pem),
                                  start)) == token_error::kind::invalid);
  id.environment["AUTH_JWT_ALGORITHMS"] = "PS256";
  CHECK_FALSE(
      validator_of(id)->verify(sign_token(claims(), "RS256", pair.private_pem).value(), start));
}

TEST_CASE("no change to a token passes, even once the token itself is cached") {
  test::provider id;
  auto validator = validator_of(id);
  auto token = id.keys[0].sign(claims());
  REQUIRE(validator->verify(token, start));
  std::mt19937 random{1};
  for (size_t i = 0; i < token.size(); ++i) {
    auto changed = token;
    changed[i] = static_cast<char>(changed[i] ^ (1 << random() % 8));
    for (const auto& wrong : {changed, token.substr(0, i), token + "="}) {
      REQUIRE_FALSE(validator->cached(wrong, start));
      REQUIRE(refusal(validator->verify(wrong, start)) == token_error::kind::invalid);
    }
  }
}

TEST_CASE("scopes come from scope and scp, and roles and groups only through the map") {
  auto [changes, scopes] = GENERATE(table<std::string, std::string>({
      {R"({"scope": "openid kg:write"})", "read write"},
      {R"({"scope": null, "scp": ["file", "audit"]})", "read file audit"},
      {R"({"scope": null, "scp": "Mcp.Write"})", "read write"},
      {R"({"scope": "kg:admin"})", "read write file audit admin"},
      {R"({"scope": "admin"})", "read"},
      {R"({"roles": ["write"], "groups": ["kg:admin"], "realm_access": {"roles": ["file"]}})",
       "read"},
      {R"({"realm_access": {"roles": ["Mcp.Write"]}})", "read write"},
      {R"({"resource_access": {"graph-os": {"roles": ["Mcp.Write"]}}})", "read write"},
      {R"({"resource_access": {"other": {"roles": ["Mcp.Write"]}}})", "read"},
      {R"({"permissions": ["Mcp.Write"]})", "read write"},
      {R"({"https://a.example/roles": ["Mcp.Write"]})", "read write"},
      {R"({"scope": "read approve", "azp": "an-agent"})", "read"},
      {R"({"groups": ["Team Leads"], "client_id": "an-agent"})", "read"},
      {R"({"groups": ["Team Leads"], "azp": "graph-os-console"})", "read approve"},
      {R"({"scope": "approve", "client_id": "graph-os-console"})", "approve"},
  }));
  test::provider id;
  id.use_hmac();
  id.environment["AUTH_SCOPE_MAP"] =
      R"({"Mcp.Write": "write", "Team Leads": ["approve"], "admin": "read"})";
  CAPTURE(changes);
  auto who = validator_of(id)->verify(hmac_token(claims(json::parse(changes))), start);
  CHECK(who.value()->scopes.to_string() == scopes);
}

TEST_CASE("a genuine token with none of our scopes is told from a bad one") {
  test::provider id;
  auto validator = validator_of(id);
  auto token = id.keys[0].sign(claims({{"scope", "openid"}}));
  for (int i = 0; i < 2; ++i)
    CHECK(refusal(validator->verify(token, start)) == token_error::kind::no_scope);
  CHECK_FALSE(validator->cached(token, start));
  CHECK(validator->signature_checks() == 1);
}

TEST_CASE("a signature is checked once, however many threads bring the token, until it expires") {
  test::provider id;
  auto validator = validator_of(id);
  auto token = id.keys[0].sign(claims());
  std::atomic<int> passed = 0;
  {
    std::vector<std::jthread> threads(8);
    for (auto& thread : threads)
      thread = std::jthread{[&] {
        for (int i = 0; i < 100; ++i)
          passed += validator->verify(token, start) ? 1 : 0;
      }};
  }
  CHECK(passed == 800);
  CHECK(validator->signature_checks() == 1);
  CHECK(id.asked_for("/keys") == 1);
  CHECK(validator->cached(token, start + 3629s));
  CHECK_FALSE(validator->cached(token, start + 3630s));
  CHECK_FALSE(validator->verify(token, start + 3630s));
}

TEST_CASE("a new key is fetched when first seen, and a withdrawn one takes its tokens along") {
  test::provider id;
  auto validator = validator_of(id);
  auto old_token = id.keys[0].sign(claims());
  REQUIRE(validator->verify(old_token, start));
  id.keys.push_back({"k2"});
  auto new_token = id.keys[1].sign(claims());
  CHECK(validator->verify(new_token, start));
  CHECK(validator->cached(old_token, start));
  id.keys.erase(id.keys.begin());
  REQUIRE(validator->refresh_keys(start + 301s));
  CHECK(validator->cached(new_token, start + 301s));
  CHECK_FALSE(validator->verify(old_token, start + 301s));
}

TEST_CASE("unknown key ids refetch the keys at a bounded rate") {
  test::provider id;
  auto validator = validator_of(id);
  auto token = test::signing_key{"unknown"}.sign(claims());
  for (int i = 0; i < 600; ++i)
    REQUIRE(refusal(validator->verify(token, start + i * 100ms)) == token_error::kind::invalid);
  CHECK(id.asked_for("/keys") == 14);
}

TEST_CASE("while the provider is down known keys work, and unknown ones cannot be judged") {
  test::provider id;
  auto validator = validator_of(id);
  REQUIRE(validator->refresh_keys(start));
  id.down = true;
  CHECK_THAT(error_of(validator->refresh_keys(start + 10min)), Contains("AUTH_JWT_ISSUER"));
  CHECK(validator->verify(id.keys[0].sign(claims()), start + 10min));
  CHECK(refusal(validator->verify(test::signing_key{"k1"}.sign(claims()), start + 10min)) ==
        token_error::kind::invalid);
  CHECK(refusal(validator->verify(test::signing_key{"k2"}.sign(claims()), start + 10min)) ==
        token_error::kind::unavailable);
}

TEST_CASE("a rotated HMAC secret works at once and ends the old tokens") {
  test::provider id;
  id.use_hmac();
  auto validator = validator_of(id);
  REQUIRE(validator->verify(hmac_token(claims()), start));
  std::string rotated(40, 'r');
  id.write("hmac", rotated);
  CHECK(validator->verify(hmac_token(claims(), {{"alg", "HS256"}}, rotated), start));
  CHECK_FALSE(validator->verify(hmac_token(claims()), start));
}

TEST_CASE("a provider's keys are refused under another issuer's name or for another use") {
  test::provider id;
  id.environment["AUTH_JWT_ISSUER"] = "https://id.example/";
  CHECK_THAT(error_of(validator_of(id)->refresh_keys(start)), Contains("another issuer"));
  auto jwk = id.keys[0].jwk();
  for (const auto* change :
       {R"({"use": "enc"})", R"({"key_ops": ["encrypt"]})", R"({"alg": "RS256"})", R"({"x": "AA"})",
        R"({"kty": "oct", "k": "AAAA"})", R"({"kty": "RSA", "n": "AQAB", "e": "AQAB"})",
        R"({"kty": "EC", "crv": "P-256", "y": 1})"}) {
    auto other = jwk;
    other.merge_patch(json::parse(change));
    CHECK(jwks_keys(dump({{"keys", {other, 7, jwk}}}))->size() == 1);
  }
}

TEST_CASE("a full cache drops the tokens that expire soonest") {
  token_cache cache{100'000};
  cache.replace_keys(hmac_key(test::hmac_secret).value());
  for (int i = 0; i < 1000; ++i)
    cache.insert(std::to_string(i),
                 std::make_shared<caller>(caller{.expires = start + 1h + i * 1s}), cache.keys()[0]);
  int kept = 0;
  for (int i = 0; i < 1000; ++i)
    kept += cache.find(std::to_string(i), start) ? 1 : 0;
  CHECK(kept > 100);
  CHECK(kept < 150);
  CHECK(cache.find("900", start));
}

} // namespace graph_os::config
