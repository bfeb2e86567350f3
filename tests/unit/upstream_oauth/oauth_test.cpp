#include <catch2/catch.hpp>
#include <future>

#include "tests/support/files.hpp"
#include "tests/support/oauth_provider.hpp"
#include "transports/upstream/oauth/address.hpp"
#include "transports/upstream/oauth/challenge.hpp"
#include "transports/upstream/oauth/credentials.hpp"
#include "transports/upstream/oauth/discovery.hpp"

using namespace graph_os;
using namespace graph_os::upstream;
using namespace std::literals;
using Catch::Contains;
using test::oauth_provider;

namespace {

struct protected_child {
  test::scratch_folder scratch;
  std::shared_ptr<oauth_provider> provider = std::make_shared<oauth_provider>();
  config::secrets_ptr secrets =
      std::make_shared<config::secrets>(config::default_settings(scratch.path()), provider);
  config::child_target child{.url = oauth_provider::child_url};
  timestamp now = std::chrono::system_clock::now();

  void store_login(const std::string& refresh_token = "refresh-0") const {
    oauth::grant login{.issuer = oauth_provider::issuer,
                       .token_url = "https://as.test/token",
                       .resource = child.url,
                       .client_id = "registered",
                       .registered = true,
                       .access = {"access-0", now + 1h},
                       .refresh_token = refresh_token};
    REQUIRE(secrets->store().set(oauth::grant_name("c", child.url), login.to_text()));
  }

  /// The token, or the error, that a process which has just started would get.
  std::string token(std::string_view rejected = "", bool may_use_login = true) const {
    auto got = oauth::credentials{"c", child, may_use_login, secrets}.obtain(rejected, now);
    return got ? got->value : got.error().message;
  }

  std::string discovery_error() const {
    auto found = oauth::discover(*provider, child);
    return found ? "" : found.error().message;
  }
};

} // namespace

TEST_CASE("the Bearer challenge is picked from among others") {
  auto read = oauth::parse_challenge(
      R"(Negotiate, Basic realm="a, Bearer scope=x", bearer Error=insufficient_scope,)"
      R"( scope = "a \"b\"", resource_metadata="https://c.test/m", DPoP scope="other")");
  CHECK(read.wants_more_scope());
  CHECK(read.scope == R"(a "b")");
  CHECK(read.resource_metadata == "https://c.test/m");
  CHECK(oauth::parse_challenge(R"(= Bearer scope="cut\)").scope.empty());
}

TEST_CASE("a scope that a shell would act on is left out of the suggested command") {
  CHECK(oauth::login_command("c", "files:read x") == "graph-os login c --scope 'files:read x'");
  CHECK(oauth::login_command("c", "x'; echo '") == "graph-os login c");
}

TEST_CASE("a reference may not leave its origin") {
  auto base = locate("https://user:p%40ss@Child.test:443/a/sse?k=1#part").value();
  CHECK(base.url() == "https://child.test/a/sse?k=1");
  CHECK(base.user == "user:p@ss");
  CHECK(locate_beside(base, "messages?s=1").value().url() == "https://child.test/a/messages?s=1");
  for (const auto* other : {"//other.test/m", "http://child.test/m", "https://child.test:444/m",
                            "https://child.test@other.test/", "file:///m", ""})
    CHECK_FALSE(locate_beside(base, other));
}

TEST_CASE_METHOD(protected_child, "discovery believes only metadata that fits the child") {
  CHECK(oauth::discover(*provider, child).value().scope == "basic");
  SECTION("a resource elsewhere") {
    provider->resource["resource"] =
        GENERATE("https://other.test/mcp", "https://child.test/mc",
                 "https://child.test/mcp?tenant=b", "https://child.test/mcp#part");
    CHECK_THAT(discovery_error(), Contains("describes another server"));
  }
  SECTION("another issuer") {
    provider->metadata["issuer"] = "https://other.test";
    CHECK_THAT(discovery_error(), Contains("another issuer"));
  }
  SECTION("an endpoint without TLS") {
    provider->metadata["token_endpoint"] = "http://as.test/token";
    CHECK_THAT(discovery_error(), Contains("token_endpoint is not at an https URL"));
  }
  SECTION("an issuer on this machine") {
    provider->resource["authorization_servers"] = {"http://localhost"};
    CHECK_THAT(discovery_error(), Contains("is on this machine"));
  }
}

TEST_CASE_METHOD(protected_child,
                 "metadata is also sought under the child's exact path and query") {
  std::string more = GENERATE("/", "?tenant=a");
  child.url += more;
  provider->resource_url += more;
  provider->resource["resource"] = child.url;
  CHECK(oauth::discover(*provider, child).value().resource == child.url);
}

TEST_CASE_METHOD(protected_child, "a login serves only its own URL and client, where allowed") {
  store_login();
  CHECK(token() == "access-0");
  CHECK(token("", false).empty());
  SECTION("another URL") {
    child.url += "/other";
    CHECK(token().empty());
  }
  SECTION("another client") {
    child.oauth = {.client_id = "mine"};
    CHECK_THAT(token(), Contains("graph-os login c"));
  }
}

TEST_CASE_METHOD(protected_child, "of many who find a login stale, one spends the refresh token") {
  store_login();
  bool expired = GENERATE(true, false);
  now += expired ? 2h : 0h;
  std::vector<std::future<std::string>> tokens(8);
  for (auto& one : tokens)
    one = std::async(std::launch::async, [&] { return token(expired ? "" : "access-0"); });
  for (auto& one : tokens)
    CHECK(one.get() == "access-1");
  REQUIRE(provider->token_requests.size() == 1);
  CHECK_THAT(provider->token_requests[0].body, Contains("resource=https%3A%2F%2Fchild.test%2Fmcp"));
  CHECK(token("access-1") == "access-2");
}

TEST_CASE_METHOD(protected_child, "a refused refresh says to log in, and loses nothing") {
  store_login("revoked");
  CHECK_THAT(token("access-0"), Contains("invalid_grant") && Contains("graph-os login c"));
  CHECK(token() == "access-0");
}

TEST_CASE_METHOD(protected_child, "a client's secret goes only to the issuer that first had it") {
  child.oauth = {.client_id = "mine", .client_secret = "client-secret"};
  CHECK(token() == "access-1");
  CHECK_THAT(provider->token_requests.at(0).body, Contains("scope=basic"));
  provider->resource["authorization_servers"] = {"https://new.test"};
  provider->metadata["issuer"] = "https://new.test";
  CHECK_THAT(token(), Contains("--forget"));
  CHECK(provider->token_requests.size() == 1);
}

TEST_CASE_METHOD(protected_child, "no token is fetched for a child without TLS") {
  child = {.url = "http://child.test/mcp",
           .oauth = {{"https://as.test/token", "mine", "client-secret"}}};
  CHECK_THAT(token(), Contains("https"));
  CHECK(provider->token_requests.empty());
}
