#include <catch2/catch.hpp>
#include <fstream>

#include "actors/schema/schema.hpp"
#include "tests/support/files.hpp"

namespace graph_os {
namespace {

/// Runs a group of the suite and returns how many tests it had; none if it needs a remote document.
size_t run_group(json group, bool draft7) {
  auto& source = group["schema"];
  if (draft7 && source.is_object())
    source.emplace("$schema", "http://json-schema.org/draft-07/schema#");
  INFO(group["description"]);
  auto compiled = schema::compile(source);
  if (!compiled) {
    INFO(compiled.error().message);
    CHECK(dump(source).contains("//localhost:1234/"));
    CHECK_THAT(compiled.error().message,
               Catch::Contains("another document") || Catch::Contains("unknown dialect"));
    return 0;
  }
  for (const auto& test : group["tests"]) {
    INFO(test["description"]);
    auto problem = (*compiled)->check(test["data"]);
    CHECK(!problem == test["valid"].get<bool>());
    CHECK_THAT(problem.value_or(""), !Catch::Contains("do not meet") && !Catch::Contains("work"));
  }
  return group["tests"].size();
}

} // namespace

TEST_CASE("every test of the official suite that needs no remote document passes") {
  auto suite = test::public_data("json-schema-suite");
  if (!suite)
    return;
  auto [draft, expected_count] =
      GENERATE(table<std::string, size_t>({{"draft2020-12", 1250}, {"draft7", 904}}));
  size_t count = 0;
  for (const auto& file : std::filesystem::directory_iterator{*suite / draft}) {
    INFO(file.path());
    for (const auto& group : json::parse(std::ifstream{file.path()}))
      count += run_group(group, draft == "draft7");
  }
  CHECK(count == expected_count);
}

TEST_CASE("the schemas of 3,344 real tools compile") {
  auto folder = test::public_data("tool-search");
  if (!folder)
    return;
  size_t count = 0;
  for (const auto* name : {"tools.jsonl", "distractors.jsonl"}) {
    std::ifstream file{*folder / name};
    for (std::string line; std::getline(file, line); ++count) {
      auto tool = json::parse(line);
      if (auto compiled = schema::compile(tool["inputSchema"]); !compiled)
        FAIL_CHECK(tool["server"] << tool["name"] << compiled.error().message);
    }
  }
  CHECK(count == 3344);
}

} // namespace graph_os
