#include "actors/schema/schema.hpp"

#include <catch2/catch.hpp>
#include <random>

namespace graph_os {
namespace {

using Catch::Contains;

std::string problem_with(const json& source, const json& arguments) {
  auto compiled = schema::compile(source);
  REQUIRE(compiled.has_value());
  return (*compiled)->check(arguments).value_or("");
}

std::string problem(std::string_view source, std::string_view arguments) {
  return problem_with(json::parse(source), json::parse(arguments));
}

std::string refusal(std::string_view source) {
  auto compiled = schema::compile(json::parse(source));
  REQUIRE_FALSE(compiled.has_value());
  return compiled.error().message;
}

bool pattern_finds(const std::string& pattern, const std::string& text) {
  return problem_with({{"pattern", pattern}}, text).empty();
}

json random_value(std::mt19937& random, int depth) {
  auto kind = random() % (depth > 0 ? 7 : 5);
  auto small = random() % 3;
  if (kind < 5)
    return json{nullptr, small == 0, small, static_cast<double>(small),
                std::string(small, 'a')}[kind];
  auto value = kind == 5 ? json::array() : json::object();
  for (size_t i = 0; i < small; ++i)
    (kind == 5 ? value[i] : value[std::string(1 + random() % 2, 'a')]) =
        random_value(random, depth - 1);
  return value;
}

json random_schema(std::mt19937& random, int depth) {
  if (depth == 0) {
    static const auto leaves = json::parse(R"([true, false, {"type": "string"}, {"const": 1},
      {"type": ["array", "object"]}, {"required": ["a"]}, {"minimum": 1}, {"enum": ["a", null]},
      {"uniqueItems": true}, {"maxLength": 1}, {"pattern": "aa"}, {"minItems": 2}])");
    return leaves[random() % leaves.size()];
  }
  static const std::array single{"not",           "if",       "then",
                                 "else",          "items",    "additionalProperties",
                                 "propertyNames", "contains", "unevaluatedProperties"};
  static const std::array lists{"allOf", "anyOf", "oneOf", "prefixItems"};
  json source;
  source[single[random() % single.size()]] = random_schema(random, depth - 1);
  if (random() % 2 == 0)
    source[lists[random() % lists.size()]] =
        json::array({random_schema(random, depth - 1), random_schema(random, 0)});
  if (random() % 2 == 0)
    source["properties"]["a"] = random_schema(random, depth - 1);
  return source;
}

constexpr std::string_view search_tool = R"({
  "type": "object", "additionalProperties": false, "required": ["query"],
  "properties": {
    "query": {"type": "string"},
    "limit": {"type": "integer", "maximum": 50, "default": 10},
    "order": {"enum": ["newest", "oldest"]},
    "tags": {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]},
    "exact": {"type": "boolean"},
    "api_key": {"type": "string", "pattern": "^k-"},
    "password": {"type": "string"}}})";

} // namespace

TEST_CASE("an error gives the path, what was expected, and the way to mend it") {
  auto [arguments, message] = GENERATE(table<std::string, std::string>({
      {R"({"query": "a", "limit": 50.0})", ""},
      {R"({})", "- query: missing, and required; expected string."},
      {R"({"query": 7})", R"(- query: expected string, got number 7. Send "7".)"},
      {R"({"query": "a", "limt": 1})", R"(- limt: unknown name. Did you mean "limit"?)"},
      {R"({"query": "a", "limit": "5"})",
       R"(- limit: expected integer, got string "5". Send 5. The default is 10.)"},
      {R"({"query": "a", "limit": 99})",
       "- limit: must be at most 50, got number 99. The nearest allowed is 50. The default is 10."},
      {R"({"query": "a", "exact": "True"})",
       R"(- exact: expected boolean, got string "True". Send true.)"},
      {R"({"query": "a", "order": "Newst"})",
       R"(- order: expected "newest" or "oldest", got string "Newst". Did you mean "newest"?)"},
      {R"({"query": "a", "tags": "x"})",
       R"(- tags: expected array or null, got string "x". Send ["x"].)"},
      {R"({"query": "a", "tags": ["x", {}]})", "- tags[1]: expected string, got object."},
  }));
  CHECK(problem(search_tool, arguments) == message);
}

TEST_CASE("every wrong argument is named at once") {
  CHECK_THAT(problem(search_tool, R"({"querry": "a", "limit": 99, "colour": 1})"),
             Contains(R"(Rename "querry" to "query")") && Contains("- limit:") &&
                 Contains("- colour: unknown name; leave it out. Valid: api_key, exact"));
}

TEST_CASE("of several alternatives, the one that was meant is explained") {
  auto shapes = R"({"oneOf": [
    {"properties": {"kind": {"const": "circle"}}, "required": ["radius"]},
    {"properties": {"kind": {"const": "box"}}, "required": ["width", "height"]}]})";
  CHECK_THAT(problem(shapes, R"({"kind": "box"})"), Contains("width") && !Contains("radius"));
  CHECK_THAT(problem(shapes, R"({"kind": "bx"})"), Contains(R"(Did you mean "box"?)"));
}

TEST_CASE("an error never repeats a credential") {
  auto text = problem(search_tool, R"({"query": {"token": "hunter2"}, "api_key": "hunter2",
                                       "password": 314159})");
  CHECK_THAT(text, Contains("api_key") && Contains("password") && !Contains("hunter2") &&
                       !Contains("314159"));
}

TEST_CASE("an error stays short however much is wrong") {
  json arguments;
  for (int i = 0; i < 2000; ++i)
    arguments[std::to_string(i) + std::string(500, 'x')] = i;
  auto text = problem_with(json::parse(search_tool), arguments);
  CHECK(text.size() < 8000);
  CHECK_THAT(text, Catch::EndsWith("and more."));
}

TEST_CASE("older habits are understood") {
  auto [source, valid, invalid] = GENERATE(table<std::string, std::string, std::string>({
      {R"({"items": [{"type": "string"}], "additionalItems": false})", R"(["a"])", R"(["a", 1])"},
      {R"({"minimum": 0, "exclusiveMinimum": true})", "1", "0"},
      {R"({"type": "string", "default": null})", "null", "1"},
      {R"({"type": "string", "nullable": true})", "null", "1"},
      {R"({"type": "object", "required": null, "properties": []})", "{}", "1"},
      {R"({"properties": {"a": {"required": true}}})", R"({"a": 1})", "{}"},
      {R"({"properties": {"a": {"type": "null"}, "b": {"$ref": "#/properties/a"}}})",
       R"({"b": null})", R"({"b": 1})"},
      {R"({"$schema": "https://json-schema.org/draft/2019-09/schema", "$recursiveAnchor": true,
           "type": "array", "items": {"$recursiveRef": "#"}})",
       "[[]]", "[[1]]"},
  }));
  CHECK(problem(source, valid).empty());
  CHECK_FALSE(problem(source, invalid).empty());
}

TEST_CASE("a broken schema is refused with its place and cause") {
  CHECK(refusal(R"({"properties": {"a": {"type": "text"}}})") ==
        R"(type at #/properties/a is "text", which is no JSON type)");
  CHECK_THAT(refusal(R"({"$ref": "https://example.com/a.json"})"), Contains("none is fetched"));
  CHECK_THAT(refusal(R"({"$ref": "#/$defs/a"})"), Contains("does not exist"));
  CHECK_THAT(refusal(R"({"pattern": "("})"), Contains("not a regular expression"));
  CHECK_THAT(refusal(R"({"allOf": [{"$ref": "#"}]})"), Contains("loop"));
  CHECK_THAT(refusal(R"({"required": "a"})"), Contains("cannot be of type string"));
  CHECK_THAT(refusal(R"({"$schema": "https://example.com/mine"})"), Contains("unknown dialect"));
  CHECK_THAT(refusal(std::string(300, '[') + std::string(300, ']')), Contains("deep"));
}

TEST_CASE("patterns mean what they mean in JavaScript") {
  CHECK_FALSE(pattern_finds("^a$", "a\n"));
  CHECK_FALSE(pattern_finds("^.$", "\r"));
  CHECK_FALSE(pattern_finds("^\\d$", "\u0663"));
  CHECK_FALSE(pattern_finds("\\S", "\u00a0"));
  CHECK(pattern_finds("^\\s$", "\ufeff"));
  CHECK(pattern_finds("^[\\s\\S][^]$", "\n\U0001F600"));
  CHECK(pattern_finds("^[\\w-.]+$", "a-b.c"));
  CHECK(pattern_finds("^\\u00e9\\p{Letter}$", "\u00e9\u4e2d"));
  CHECK(pattern_finds("^(?!-)(?=.*\\d)[a-z\\d-]+$", "a-1"));
}

TEST_CASE("work past the bound refuses, even under a negation") {
  auto costly = Contains("too much work");
  CHECK_THAT(problem_with({{"not", {{"pattern", "^(a+)+$"}}}}, std::string(60, 'a') + "b"), costly);
  CHECK_THAT(problem_with({{"pattern", "\\s+x\\d"}}, std::string(50'000, ' ') + "x"), costly);
  json doubling{{"$ref", "#/$defs/0"}};
  for (int i = 0; i < 40; ++i) {
    json next{{"$ref", fmt::format("#/$defs/{}", i + 1)}};
    doubling["$defs"][std::to_string(i)]["allOf"] = json::array({next, next});
  }
  doubling["$defs"]["40"] = true;
  CHECK_THAT(problem_with(doubling, 1), costly);
}

TEST_CASE("large honest arguments are within the bound") {
  auto numbers = json::array();
  for (int i = 0; i < 30'000; ++i)
    numbers.push_back(i * 7919 % 30'011);
  CHECK(problem_with({{"uniqueItems", true}, {"items", {{"enum", numbers}}}}, numbers).empty());
  CHECK(pattern_finds("^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==)?$", std::string(8 << 20, 'A')));
}

TEST_CASE("uniqueItems agrees with comparing every pair") {
  std::mt19937 random{1};
  for (int round = 0; round < 1000; ++round) {
    auto items = json::array();
    bool repeats = false;
    for (int i = 0; i < 4; ++i) {
      auto item = random_value(random, 2);
      repeats = repeats || std::find(items.begin(), items.end(), item) != items.end();
      items.push_back(item);
    }
    REQUIRE(problem_with({{"uniqueItems", true}}, items).empty() == !repeats);
  }
}

TEST_CASE("a value meets exactly one of a schema and its negation, and a refusal is explained") {
  std::mt19937 random{2};
  for (int round = 0; round < 1500; ++round) {
    auto source = random_schema(random, 3);
    auto value = random_value(random, 3);
    INFO(source << " on " << value);
    auto text = problem_with(source, value);
    REQUIRE(text.empty() != problem_with({{"not", source}}, value).empty());
    REQUIRE_THAT(text, !Contains("do not meet"));
  }
}

} // namespace graph_os
