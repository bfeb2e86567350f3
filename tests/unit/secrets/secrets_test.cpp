#include "config/secrets/secrets.hpp"

#include <catch2/catch.hpp>
#include <thread>

#include "config/base/crypto.hpp"
#include "config/secrets/mask.hpp"
#include "config/secrets/oauth.hpp"
#include "tests/support/config.hpp"

namespace graph_os::config {

using Catch::Matchers::Contains;
using test::error_of;

TEST_CASE("a reference is read afresh each time, and its value is masked from then on") {
  test::scratch_home home;
  home.environment["NAME"] = "from-the-environment";
  auto source = home.secrets();
  CHECK(source->resolve("env://NAME") == "from-the-environment");
  for (std::string value : {"first-value", "second-value"}) {
    auto file = home.write("token", "\xEF\xBB\xBF" + value + "\r\n");
    REQUIRE(source->store().set("name", value + "\n\xFF"));
    CHECK(source->resolve("file://token") == value);
    CHECK(source->resolve("file://" + file.string()) == value);
    CHECK(source->resolve("secret://name") == value + "\n\xFF");
    CHECK(known_secrets().found_in(value));
  }
}

TEST_CASE("a reference that does not resolve says why, with no path or value") {
  test::scratch_home home;
  home.environment["EMPTY"] = "";
  auto source = home.secrets();
  CHECK(error_of(source->resolve("env://GH_TOKEN")) == "secret env://GH_TOKEN is not set");
  CHECK_THAT(error_of(source->resolve("env://EMPTY")), Contains("is empty"));
  CHECK_THAT(error_of(source->resolve("file:///no/such")),
             Contains("No such file") && !Contains("/no"));
  CHECK_THAT(error_of(source->resolve("secret://a")), Contains("graph-os secret set a"));
  CHECK_THAT(error_of(source->resolve("secret://../a")), Contains("a secret's name is"));
  CHECK_THAT(error_of(source->resolve("vault://kv/a#b")), Contains("needs VAULT_ADDR"));
  CHECK_THAT(error_of(source->resolve("hunter2")),
             Contains("must be given as") && !Contains("hunter2"));
}

TEST_CASE("the store is private, lists and removes, and refuses a format that it does not know") {
  test::scratch_folder folder;
  secret_store store{folder / "state/secrets"};
  CHECK(store.list()->empty());
  REQUIRE(store.set("b.x", "1"));
  REQUIRE(store.set("a", "2"));
  CHECK(store.list() == std::vector<std::string>{"a", "b.x"});
  CHECK(status(folder / "state").permissions() == std::filesystem::perms::owner_all);
  CHECK(store.remove("a") == true);
  CHECK(store.remove("a") == false);
  REQUIRE(write_file(store.folder() / "c.secret", "graph-os secret 2\nx"));
  CHECK_THAT(error_of(store.get("c")), Contains("newer graph-os"));
}

TEST_CASE("updates of one stored secret run one at a time") {
  test::scratch_folder folder;
  {
    std::vector<std::jthread> threads(4);
    for (auto& thread : threads)
      thread = std::jthread{[&] {
        for (int i = 0; i < 10; ++i)
          secret_store{folder.path()}
              .update("n", [](const auto& now) { return now.value_or("") + "x"; })
              .value();
      }};
  }
  CHECK(secret_store{folder.path()}.get("n").value() == std::string(40, 'x'));
}

TEST_CASE("Vault is asked for KV version 2, with a token that is read again on each use") {
  test::scratch_home home;
  home.write("config.json", R"({"VAULT_ADDR": "https://vault.example/", "VAULT_NAMESPACE": "team",
                                "VAULT_TOKEN_REF": "file://vault-token"})");
  home.fetcher->answer = [](const fetch_request& request) {
    return fetch_response{request.headers.at("X-Vault-Token") == "new" ? 200 : 403,
                          {},
                          R"({"data": {"data": {"key": "from-vault"}}})"};
  };
  auto source = home.secrets();
  home.write("vault-token", "old");
  CHECK_THAT(error_of(source->resolve("vault://kv/apps/a b#key")), Contains("refused by Vault"));
  home.write("vault-token", "new");
  CHECK(source->resolve("vault://kv/apps/a b#key") == "from-vault");
  CHECK(home.fetcher->requests.back().url == "https://vault.example/v1/kv/data/apps/a%20b");
  CHECK(home.fetcher->requests.back().headers.at("X-Vault-Namespace") == "team");
  CHECK_THAT(error_of(source->resolve("vault://kv/apps#other")), Contains("lacks"));
  CHECK_THAT(error_of(source->resolve("vault://kv#key")), Contains("mount/path#field"));
}

TEST_CASE("client credentials travel in the header or in the body, never in both") {
  test::scripted_fetcher fetcher;
  fetcher.answer = [](const fetch_request&) {
    return fetch_response{200, {}, R"({"access_token": "an-access-token", "expires_in": "60"})"};
  };
  oauth_client client{"https://id.example/token", "a:b", "p w", "read write", "",
                      {{"resource", "r"}}};
  CHECK(request_client_token(fetcher, client)->expires_in == std::chrono::seconds{60});
  CHECK(fetcher.requests[0].headers.at("Authorization") == "Basic " + to_base64("a%3Ab:p%20w"));
  CHECK(fetcher.requests[0].body == "grant_type=client_credentials&resource=r&scope=read%20write");
  CHECK(known_secrets().found_in("an-access-token"));

  client.token_auth_style = "body";
  fetcher.answer = [](const fetch_request&) {
    return fetch_response{401, {}, R"({"error": "invalid_client", "error_description": "p w"})"};
  };
  CHECK_THAT(error_of(request_client_token(fetcher, client)),
             Contains("(invalid_client)") && !Contains("p w"));
  CHECK_FALSE(fetcher.requests[1].headers.contains("Authorization"));
  CHECK_THAT(fetcher.requests[1].body, Contains("client_id=a%3Ab&client_secret=p%20w"));
}

} // namespace graph_os::config
