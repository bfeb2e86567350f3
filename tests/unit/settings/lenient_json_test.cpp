#include "config/settings/lenient_json.hpp"

#include <catch2/catch.hpp>
#include <random>

#include "config/settings/json_edit.hpp"
#include "config/settings/json_tokens.hpp"
#include "tests/support/config.hpp"

namespace graph_os::config {
namespace {

using Catch::Matchers::Contains;
using Catch::Matchers::StartsWith;
using test::error_of;

json random_value(std::mt19937& random, int depth) {
  static const std::vector<json> leaves{"http://a/b", "/* no */", "a,]", "q\"\\", "é",
                                        1.5,          -3,         true,  nullptr};
  if (depth == 0 || random() % 4 == 0)
    return leaves[random() % leaves.size()];
  auto value = random() % 2 == 0 ? json::object() : json::array();
  for (auto count = random() % 4; count > 0; --count) {
    if (value.is_object())
      value[fmt::format("k//{}", count)] = random_value(random, depth - 1);
    else
      value.push_back(random_value(random, depth - 1));
  }
  return value;
}

/// The value's text with a BOM, comments, odd line ends and trailing commas.
std::string untidy(const json& value, std::mt19937& random) {
  static const std::vector<std::string> gaps{"",         " ", "\r\n", "\t", "\r", "// \"x\", ]\n",
                                             "/* , } */"};
  auto clean = dump(value);
  auto tokens = tokenize_json(clean).value();
  std::string text = random() % 2 == 0 ? "\xEF\xBB\xBF" : "";
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].closes() && !tokens[i - 1].opens() && random() % 2 == 0)
      text += ",";
    text.append(gaps[random() % gaps.size()])
        .append(tokens[i].text)
        .append(gaps[random() % gaps.size()]);
  }
  return text;
}

} // namespace

TEST_CASE("untidy JSON reads as the tidy one does") {
  std::mt19937 random{1};
  for (int round = 0; round < 500; ++round) {
    auto value = random_value(random, 4);
    auto text = untidy(value, random);
    CAPTURE(text);
    REQUIRE(parse_lenient(text).value() == value);
  }
}

TEST_CASE("damaged JSON is read or gives a line and column, and never throws") {
  std::mt19937 random{2};
  for (int round = 0; round < 3000; ++round) {
    auto text = untidy(random_value(random, 3), random);
    constexpr std::string_view damage{"{}[],:\"\\/*e\0\xFF\n", 14};
    text[random() % text.size()] = damage[random() % damage.size()];
    text.resize(round % 5 == 0 ? random() % text.size() : text.size());
    CAPTURE(text);
    if (auto value = parse_lenient(text); !value)
      REQUIRE_THAT(value.error().message, StartsWith("line "));
  }
}

TEST_CASE("an error points at its token and quotes none of the file") {
  auto [text, message] = GENERATE(table<std::string, std::string>({
      {"{\r\n  \"a\": 1\r\n  \"b\": 2}", "line 3, column 3: unexpected string literal"},
      {"\xEF\xBB\xBF{\"é\": hunter2}", "line 1, column 7: unexpected text"},
      {"{\"a\": \"hunter2\n}", "line 1, column 7: this string is not closed"},
      {R"({"a": "C:\hunter2"})", "line 1, column 7: a backslash"},
      {"{\"a\": 1,\n \"\\u0061\": 2}", "line 2, column 2: the key \"a\" is given twice"},
      {"{\"a\": [1]\n", "line 1, column 9: the text ends too early"},
      {"{\"a\": 1e999}", "line 1, column 7: this number is too large"},
      {"{} /* hunter2", "line 1, column 4: this comment is never closed"},
      {"[,]", "line 1, column 2"},
      {"[1,,]", "line 1, column"},
      {" // nothing", "line 1, column 1: it is empty"},
      {"\xFF\xFE{", "line 1, column 1: this text is UTF-16"},
      {std::string(200, '[') + std::string(200, ']'), "line 1, column 129: this nests"},
  }));
  CHECK_THAT(error_of(parse_lenient(text)), StartsWith(message) && !Contains("hunter2"));
}

TEST_CASE("appending to untidy JSON adds that item and removes no character") {
  std::mt19937 random{3};
  for (int round = 0; round < 300; ++round) {
    json value{
        {"a", random_value(random, 2)}, {"list", json::array()}, {"z", random_value(random, 2)}};
    for (auto count = random() % 3; count > 0; --count)
      value["list"].push_back(random_value(random, 1));
    auto text = untidy(value, random);
    auto edited = append_json(text, std::vector<std::string>{"list"}, "\"new\"").value();
    CAPTURE(text, edited);
    value["list"].push_back("new");
    REQUIRE(parse_lenient(edited).value() == value);
    size_t at = 0;
    for (char kept : text)
      REQUIRE((at = edited.find(kept, at) + 1) != 0);
  }
}

} // namespace graph_os::config
