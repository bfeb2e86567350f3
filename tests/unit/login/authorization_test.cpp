#include "tools/graph-os/login/authorization.hpp"

#include <catch2/catch.hpp>

#include "config/base/crypto.hpp"
#include "tests/support/oauth_provider.hpp"

using namespace graph_os;
using Catch::Contains;
using login::authorization;
using test::oauth_provider;

namespace {

std::string field(const std::string& form, const std::string& name) {
  auto start = form.find(name + "=") + name.size() + 1;
  return form.substr(start, form.find('&', start) - start);
}

struct login_run {
  oauth_provider provider;
  authorization::wish wanted{
      "c", {.url = oauth_provider::child_url}, "http://127.0.0.1:1/callback"};

  expected<authorization> begin() const { return authorization::begin(provider, wanted); }

  static config::string_map answer_to(const authorization& run) {
    return {{"state", field(run.url(), "state")}, {"code", "1"}, {"iss", oauth_provider::issuer}};
  }
};

} // namespace

TEST_CASE_METHOD(login_run, "the code is redeemed with the verifier of the challenge") {
  auto run = begin().value();
  auto made = run.finish(provider, answer_to(run), {}).value();
  CHECK(made.access.value == "access-1");
  CHECK(made.client_id == "registered");
  auto verifier = field(provider.token_requests.at(0).body, "code_verifier");
  CHECK(field(run.url(), "code_challenge") == to_base64url(sha256({verifier})));
}

TEST_CASE_METHOD(login_run, "an answer with the wrong state or issuer is not acted on or shown") {
  auto run = begin().value();
  auto query = answer_to(run);
  auto name = GENERATE("state", "iss");
  if (GENERATE(true, false))
    query.erase(name);
  else
    query[name] += "/";
  CHECK_FALSE(run.finish(provider, query, {}));
  query["error"] = "their_words";
  CHECK_THAT(run.finish(provider, query, {}).error().message, !Contains("their_words"));
  CHECK(provider.token_requests.empty());
}

TEST_CASE_METHOD(login_run, "a client registered where no iss is sent has a path of its own") {
  CHECK(begin()->redirect_uri() == wanted.redirect_uri);
  provider.metadata.erase("authorization_response_iss_parameter_supported");
  CHECK_THAT(begin()->redirect_uri(), Catch::Matches(wanted.redirect_uri + "/[0-9a-f]{32}"));
  wanted.child.oauth = {.client_id = "mine"};
  CHECK(begin()->redirect_uri() == wanted.redirect_uri);
}

TEST_CASE_METHOD(login_run, "a secret that registration gives with no method is sent as Basic") {
  provider.registration["client_secret"] = "given";
  auto run = begin().value();
  REQUIRE(run.finish(provider, answer_to(run), {}));
  CHECK(provider.token_requests.at(0).headers.at("Authorization") ==
        "Basic " + to_base64("registered:given"));
}

TEST_CASE_METHOD(login_run, "a provider without PKCE is refused") {
  provider.metadata["code_challenge_methods_supported"] = {"plain"};
  CHECK_THAT(begin().error().message, Contains("PKCE"));
}

TEST_CASE_METHOD(login_run, "a second login keeps the scopes of the first at the same issuer") {
  wanted.more_scope = "write";
  wanted.earlier = {.issuer = oauth_provider::issuer, .scope = "earlier"};
  CHECK(field(begin()->url(), "scope") == "basic%20earlier%20write");
  wanted.earlier.issuer = "https://old.test";
  CHECK(field(begin()->url(), "scope") == "basic%20write");
}

TEST_CASE_METHOD(login_run, "the secret of a client in the catalog is used, and not stored") {
  wanted.child.oauth = {.client_id = "mine", .client_secret = "client-secret"};
  auto run = begin().value();
  auto made = run.finish(provider, answer_to(run), {}).value();
  CHECK(provider.token_requests.at(0).headers.at("Authorization") ==
        "Basic " + to_base64("mine:client-secret"));
  CHECK_THAT(made.to_text(), !Contains("client-secret"));
}

TEST_CASE_METHOD(login_run, "a client id stays with its issuer, unless it is a URL") {
  std::string id = GENERATE("mine", "https://client.test/metadata.json");
  wanted.child.oauth = {.client_id = id};
  wanted.earlier = {.issuer = "https://old.test", .client_id = id};
  CHECK(begin().has_value() == (id != "mine"));
}
