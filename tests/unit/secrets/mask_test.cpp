#include "config/secrets/mask.hpp"

#include <fmt/core.h>
#include <catch2/catch.hpp>
#include <random>

#include "config/base/json.hpp"
#include "config/secrets/credentials.hpp"

namespace graph_os::config {
namespace {

std::string random_text(std::mt19937& random, size_t pieces) {
  static const std::vector<std::string> alphabet{"a",  "n", "u", "0",  "\"", "\\",
                                                 "\n", "/", "é", "😀", ","};
  std::string text;
  while (pieces-- > 0)
    text += alphabet[random() % alphabet.size()];
  return text;
}

std::string masked_json(const std::string& secret, std::string text) {
  mask{{secret}}.apply_to_json(text);
  return text;
}

} // namespace

TEST_CASE("masked JSON stays valid, loses the secret at either depth, and keeps the rest") {
  std::mt19937 random{1};
  for (int round = 0; round < 1000; ++round) {
    auto secret = "<" + random_text(random, 4 + random() % 40) + ">";
    auto before = random_text(random, random() % 30);
    auto after = random_text(random, random() % 30);
    auto document = [&](std::string middle) {
      auto text = middle.insert(0, before).append(after);
      bool ascii = round % 2 == 0;
      return json{{"plain", text}, {"nested", json{text}.dump(-1, ' ', ascii)}}.dump(-1, ' ',
                                                                                     ascii);
    };
    CAPTURE(secret);
    REQUIRE(masked_json(secret, document(secret)) == document(std::string{masked_text}));
  }
}

TEST_CASE("no piece of a JSON text, taken as a secret, makes it invalid") {
  std::mt19937 random{2};
  for (int round = 0; round < 2000; ++round) {
    auto text = json{random_text(random, 8), 1234567890.25, {{random_text(random, 8), true}}}.dump(
        -1, ' ', true);
    auto secret = text.substr(random() % text.size(), 6 + random() % 6);
    CAPTURE(text, secret);
    REQUIRE(json::accept(masked_json(secret, text)));
  }
}

TEST_CASE("the scan finds what a plain search finds") {
  std::mt19937 random{3};
  auto word = [&](size_t size) {
    std::string text(size, 'a');
    std::ranges::generate(text, [&] { return "ab"[random() % 2]; });
    return text;
  };
  for (int round = 0; round < 1000; ++round) {
    std::vector<std::string> secrets{word(6 + random() % 3), word(7 + random() % 40)};
    auto text = word(random() % 80);
    auto holds_one = [&] {
      return std::ranges::any_of(secrets, [&](const auto& one) { return text.contains(one); });
    };
    mask hiding{secrets};
    bool held = holds_one();
    REQUIRE(hiding.found_in(text) == held);
    REQUIRE(hiding.apply(text) == held);
    REQUIRE_FALSE(holds_one());
  }
}

TEST_CASE("the escapes of other languages' JSON writers, URLs and numbers are masked") {
  CHECK(
      masked_json("ab+c/d&e=",
                  R"(["ab+c\/d&e=","ab+c/d\u0026e=","ab\u002Bc/d\u0026e=","ab%2Bc%2Fd%26e%3D"])") ==
      R"(["[masked]","[masked]","[masked]","[masked]"])");
  CHECK(masked_json("12345678", R"({"pin":-912345678.5,"n":1.50})") ==
        R"({"pin":"[masked]","n":1.50})");
}

TEST_CASE("a short or stock value is left alone, and overlapping secrets leave nothing of either") {
  CHECK(mask{{"12345", "", "postgres"}}.empty());
  std::string text = "x abcdefghij y";
  mask{{"abcdefg", "efghij"}}.apply(text);
  CHECK(text == "x [masked] y");
}

TEST_CASE("renewed tokens do not crowd other secrets out of the registry") {
  remember_secret("a-lasting-secret");
  for (int i = 0; i < 100; ++i)
    remember_secret(fmt::format("renewed-{:03}", i), "one source");
  CHECK(known_secrets().found_in("a-lasting-secret"));
  CHECK(known_secrets().found_in("renewed-098"));
  CHECK_FALSE(known_secrets().found_in("renewed-001"));
}

TEST_CASE("names of credentials are told from names that resemble them") {
  for (const auto* name :
       {"password", "PGPASSWORD", "GITHUB_TOKEN", "apiKey", "X-API-Key", "STRIPE_KEY",
        "Authorization", "client_secret", "--access-token", "DB_PASS", "AUTH_HEADER"})
    CHECK(is_credential_key(name));
  for (const auto* name : {"", "key", "issue_key", "JIRA_PROJECT_KEY", "max_tokens", "page_token",
                           "PWD", "token_url", "author", "PASSWORD_FILE", "PATH", "secret_name"})
    CHECK_FALSE(is_credential_key(name));
}

TEST_CASE("credentials are found inside longer values") {
  using parts = std::vector<std::string_view>;
  CHECK(find_credentials("Authorization", "Bearer abc") == parts{"abc"});
  CHECK(find_credentials("", "Authorization: Basic YWJj==") == parts{"YWJj=="});
  CHECK(find_credentials("", "--api-key=a=b") == parts{"a=b"});
  CHECK(find_credentials("DATABASE_URL", "postgresql://u:p@ss@h:1/d") == parts{"p@ss"});
  CHECK(find_credentials("", "https://h/mcp?a=1&api_key=xyz&token=t") == parts{"xyz", "t"});
  CHECK(find_credentials("HEADERS", R"({"Authorization": "Bearer abc", "V": "2"})") ==
        parts{"abc"});
  CHECK(find_credentials("X", "ghp_0123456789abcdefghij").size() == 1);
  CHECK(find_credentials("GOOGLE_APPLICATION_CREDENTIALS", "/opt/key.json").empty());
  CHECK(find_credentials("USE_AUTH", "disabled").empty());
  CHECK(find_credentials("", "--root=/data").empty());
}

} // namespace graph_os::config
