#include "config/identity/process_identity.hpp"

#include <catch2/catch.hpp>
#include <utility>

#include "tests/unit/identity/provider.hpp"

namespace graph_os::config {
namespace {

using namespace std::chrono_literals;
using Catch::Matchers::Contains;
using test::claims;
using test::error_of;
using test::start;

auto identity_of(const test::scratch_home& home, std::optional<scope_set> most = {}) {
  return start_identity(home.load().value(), home.secrets(), start, most);
}

} // namespace

TEST_CASE("the identity follows from transport, profile, engine endpoint and identity source") {
  std::string served = GENERATE("stdio", "streamable-http");
  std::string deployed = GENERATE("tiny", "single-node-prod", "enterprise");
  std::string endpoint = GENERATE("", "postgresql://db.example/graph");
  // The settings that are present, and the subject or the setting that the error names.
  auto [given, outcome] = GENERATE(table<std::string, std::string>({
      {"", "KG_AUTH_TOKEN_REF or KG_IDENTITY_OAUTH2"},
      {"policy", "KG_AUTH_TOKEN_REF or KG_IDENTITY_OAUTH2"},
      {"policy token", "u1"},
      {"policy client", "u1"},
      {"policy token client", "both set"},
      {"token", "AUTH_JWT_ISSUER is not set"},
      {"client", "AUTH_JWT_ISSUER is not set"},
      {"policy unresolved", "KG_AUTH_TOKEN_REF: secret env://NONE is not set"},
  }));
  CAPTURE(served, deployed, endpoint, given);
  auto has = [&words = given](const char* word) { return words.contains(word); };
  test::provider id;
  id.environment.insert({{"MCP_TRANSPORT", served},
                         {"DEPLOYMENT_PROFILE", deployed},
                         {"GRAPH_SERVICE_ENDPOINTS", endpoint},
                         {"JWT", id.keys[0].sign(claims())}});
  if (!has("policy"))
    id.environment["AUTH_JWT_ISSUER"] = id.environment["AUTH_JWT_AUDIENCE"] = "";
  if (has("token") || has("unresolved"))
    id.environment["KG_AUTH_TOKEN_REF"] = has("token") ? "env://JWT" : "env://NONE";
  if (has("client"))
    id.use_client_credentials();
  bool local = served == "stdio" && deployed == "tiny" && endpoint.empty() && given.empty();

  auto identity = identity_of(id);
  if (!local && outcome != "u1") {
    CHECK_THAT(error_of(identity), Contains(outcome));
    return;
  }
  auto who = identity.value()->current(start).value();
  CHECK(who->who.subject == (local ? "graph-os:local-process" : "u1"));
  CHECK(who->local == local);
  CHECK((identity.value()->validator() == nullptr) == local);
}

TEST_CASE("a policy that cannot work stops the start and names its setting") {
  auto [name, value, message] = GENERATE(table<std::string, std::string, std::string>({
      {"AUTH_JWT_AUDIENCE", "", "AUTH_JWT_AUDIENCE is not set"},
      {"AUTH_JWT_AUDIENCE", "other", "KG_IDENTITY_OAUTH2: the token is for another audience"},
      {"AUTH_JWT_ISSUER", "http://id.example", "AUTH_JWT_ISSUER must be an https URL"},
      {"AUTH_JWT_ALGORITHMS", "none", "AUTH_JWT_ALGORITHMS"},
      {"AUTH_JWT_ALGORITHMS", "RS256,HS256", "AUTH_JWT_ALGORITHMS has HS256"},
      {"AUTH_JWT_SECRET_REF", "file://client", "AUTH_JWT_SECRET_REF: the secret must be 32 bytes"},
      {"AUTH_JWT_PUBLIC_KEY", "/dev/null", "AUTH_JWT_PUBLIC_KEY: it holds no public signing key"},
      {"AUDIT_KEY_REF", "secret://none", "AUDIT_KEY_REF: secret secret://none is not set"},
  }));
  test::provider id;
  id.use_client_credentials();
  id.environment[name] = value;
  CHECK_THAT(error_of(identity_of(id)), Contains(message));
}

TEST_CASE("the local identity never lapses, cannot approve, and leaves nothing on disk") {
  test::scratch_home home;
  auto identity = identity_of(home).value();
  CHECK(identity->current(start + 100'000h).value()->scopes == scope_set{scope::admin});
  CHECK(identity->renewal_due() == timestamp::max());
  CHECK(is_empty(home.folder.path()));
}

TEST_CASE("--scope only narrows") {
  test::scratch_home home;
  CHECK(identity_of(home, *parse_scopes("file,approve")).value()->current(start).value()->scopes ==
        scope_set{scope::file});
  test::provider id;
  id.use_client_credentials();
  CHECK(identity_of(id, *parse_scopes("admin")).value()->current(start).value()->scopes ==
        scope_set{scope::read});
  CHECK_THAT(error_of(identity_of(id, *parse_scopes("audit"))), Contains("--scope leaves nothing"));
  CHECK_THAT(error_of(parse_scopes("raed")), Contains("unknown scope"));
  CHECK_FALSE(parse_scopes(""));
}

TEST_CASE("client credentials are renewed before expiry, lapse when they cannot be, and recover") {
  test::provider id;
  id.use_client_credentials();
  auto identity = identity_of(id).value();
  auto first = identity->current(start).value();
  auto run_until = [&](timestamp end) {
    for (auto due = identity->renewal_due(); due <= end; due = identity->renewal_due())
      std::ignore = identity->renew(due);
  };
  id.next_claims["exp"] = 1'800'007'200;
  run_until(start + 31min);
  CHECK(id.asked_for("/token") == 2);

  id.down = true;
  run_until(start + 121min);
  CHECK(identity->current(start + 119min));
  CHECK_THAT(error_of(identity->current(start + 121min)), Contains("KG_IDENTITY_OAUTH2"));

  id.down = false;
  id.next_claims["exp"] = 1'800'010'800;
  run_until(start + 121min + 15s);
  CHECK(identity->current(start + 122min).value()->token_id == first->token_id);
}

TEST_CASE("a rotated process token is taken up, but a session never changes hands") {
  test::provider id;
  id.environment["KG_AUTH_TOKEN_REF"] = "file://token";
  id.write("token", id.keys[0].sign(claims()));
  auto identity = identity_of(id).value();
  id.write("token", id.keys[0].sign(claims({{"scope", "write"}})));
  REQUIRE(identity->renew(start + 30s));
  CHECK(identity->current(start).value()->scopes.has(scope::write));
  id.write("token", id.keys[0].sign(claims({{"sub", "u2"}})));
  CHECK_THAT(error_of(identity->renew(start + 60s)), Contains("another subject"));
  CHECK(identity->current(start).value()->who.subject == "u1");
}

} // namespace graph_os::config
