#include "actors/audit/journal/arguments.hpp"

#include <random>

#include "actors/audit/journal/csv.hpp"
#include "config/base/crypto.hpp"
#include "config/secrets/mask.hpp"
#include "tests/support/callers.hpp"
#include "tests/support/journal.hpp"

using namespace graph_os;

namespace {

json recorded(const audit_record& record) {
  return wire::to_json('{' + test::fields_of(record).substr(1) + '}').value();
}

json with_arguments(std::string arguments) {
  return recorded({.arguments = wire::payload{std::move(arguments)}});
}

/// Any JSON, with "hunter2" in it only below credential keys.
json random_arguments(std::mt19937& random, int depth, bool secret) {
  auto text = [&] {
    std::string made = secret ? "hunter2" : "";
    for (auto size = random() % (random() % 8 == 0 ? 3000 : 9); size > 0; --size)
      made += std::array{"a", "\"", "\\", "\n", "é", "😀", "{", ":", "["}[random() % 9];
    return made;
  };
  auto shape = depth == 0 ? 0 : random() % 4;
  if (shape == 0)
    return text();
  auto value = shape == 1 ? json::array() : json::object();
  for (auto count = random() % 5; count > 0; --count) {
    std::string key = std::array{"path", "password", "apiKey", "body", "q\"x"}[random() % 5];
    bool hidden = shape > 1 && (key == "password" || key == "apiKey");
    auto inner = random_arguments(random, depth - 1, secret || hidden);
    (shape == 1 ? value.emplace_back() : value[key]) = std::move(inner);
  }
  return value;
}

} // namespace

TEST_CASE("a record has its fields by name, and leaves the empty ones out") {
  auto record = recorded({.call_id = "c1",
                          .caller = test::caller_named("alice"),
                          .tool = "fs__write",
                          .tier = tier::write,
                          .confirmation = confirmation::confirmed,
                          .outcome = "ok",
                          .arguments = wire::payload{R"({"n": 1.50})"},
                          .took = std::chrono::microseconds{2050},
                          .result_bytes = 0});
  CHECK(record == json{{"call_id", "c1"},
                       {"issuer", "https://issuer.test"},
                       {"subject", "alice"},
                       {"scopes", {"read", "write"}},
                       {"tool", "fs__write"},
                       {"tier", "write"},
                       {"confirmation", "confirmed"},
                       {"outcome", "ok"},
                       {"arguments", {{"n", 1.5}}},
                       {"arguments_sha256", sha256_hex(R"({"n": 1.50})")},
                       {"duration_ms", 2.05},
                       {"result_bytes", 0}});
}

TEST_CASE("the values of credential-like keys are masked at any depth and in any spelling") {
  CHECK(audit::masked_arguments(R"({"a":[{"pass\u0077ord" : {"x":1}}],"token":12,"auth":true})") ==
        R"({"a":[{"pass\u0077ord" : "[masked]"}],"token":"[masked]","auth":true})");
  CHECK(audit::masked_arguments(R"({"arguments":"{\"api_key\":\"k\",\"q\":1}"})") ==
        R"({"arguments":"{\"api_key\":\"[masked]\",\"q\":1}"})");
  const std::string ordinary = R"({"text":"password","max_tokens":5,"key":"PROJ-1"})";
  CHECK(audit::masked_arguments(ordinary) == ordinary);
}

TEST_CASE("JSON in a string is masked, whatever blank it starts with") {
  const std::string blank = GENERATE("", " ", "\n", "\r\n\t ");
  const json arguments{{"text", blank + R"({"password":"hunter2"})"}};
  CHECK_THAT(audit::masked_arguments(arguments.dump()), !Catch::Contains("hunter2"));
}

TEST_CASE("the hash of the arguments cannot be used to guess a password") {
  CHECK(with_arguments(R"({"password":"a"})") == with_arguments(R"({"password":"b"})"));
}

TEST_CASE("a resolved secret is masked in arguments, names and details, also where they are cut") {
  config::remember_secret("s3cr3t-of-the-journal");
  for (size_t padding = 4060; padding < 4100; ++padding) {
    auto arguments = json{{"text", std::string(padding, 'x') + "s3cr3t-of-the-journal"}}.dump();
    auto fields = test::fields_of({.tool = "s3cr3t-of-the-journal",
                                   .arguments = wire::payload{arguments},
                                   .detail = "was s3cr3t-of-the-journal"});
    REQUIRE(!fields.contains("s3cr"));
  }
}

TEST_CASE("a long argument is capped without hiding a short one after it") {
  auto whole = json{{"content", std::string(1 << 20, 'x')}, {"path", "/etc/hosts"}}.dump();
  auto record = with_arguments(whole);
  CHECK(record["arguments"]["path"] == "/etc/hosts");
  CHECK(record["arguments"].dump().size() < audit::arguments_cap + 100);
  CHECK(record["arguments_bytes"] == whole.size());
  CHECK(record["arguments_sha256"] == sha256_hex(whole));
}

TEST_CASE("very many arguments make a record of bounded size") {
  json many;
  for (int i = 0; i < 20'000; ++i)
    many[std::to_string(i)] = i;
  CHECK(with_arguments(many.dump()).dump().size() < 4 * audit::arguments_cap);
}

TEST_CASE("any arguments give one line of valid JSON with no credential in it") {
  std::mt19937 random{5};
  for (int round = 0; round < 300; ++round) {
    auto arguments = random_arguments(random, 3, false).dump(round % 2 - 1, ' ', round % 3 == 0);
    auto line = '{' + test::fields_of({.arguments = wire::payload{arguments}}).substr(1) + '}';
    REQUIRE(json::accept(line));
    REQUIRE(!line.contains('\n'));
    REQUIRE(!line.contains("hunter2"));
  }
}

TEST_CASE("a tool name that is not UTF-8 or has a line break stays text") {
  CHECK(recorded({.tool = "a\xFF\n\"b"})["tool"] == "a\uFFFD\\u000A\"b");
}

TEST_CASE("a CSV cell never starts a formula") {
  auto row = audit::csv_row(R"j({"subject":"=cmd()","tool":" +1","detail":"a;@b,\"c\"\n"})j");
  CHECK_THAT(row, Catch::Contains(",'=cmd(),") && Catch::Contains(", '+1,") &&
                      Catch::EndsWith(R"(,"a;'@b,""c""\u000A")"
                                      "\r\n"));
  CHECK(std::ranges::count(audit::csv_row("{}"), ',') ==
        std::ranges::count(audit::csv_header(), ','));
}
