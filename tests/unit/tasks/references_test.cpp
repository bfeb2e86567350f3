#include <catch2/catch.hpp>
#include <random>

#include "actors/tasks/plan.hpp"
#include "actors/tasks/references.hpp"
#include "actors/tasks/task_store.hpp"
#include "tests/support/engine.hpp"

using namespace graph_os;
using namespace graph_os::tasks;

namespace {

std::string first_call(const std::string& arguments, const json& earlier_result) {
  outputs earlier{{"a", wire::payload{earlier_result.dump()}}};
  auto calls = calls_of({.arguments = wire::payload{arguments}}, &earlier);
  return calls ? std::string{calls->at(0).text()} : calls.error().message;
}

} // namespace

TEST_CASE("whatever a result holds arrives as data, and is never read as a reference") {
  std::mt19937 random{5};
  const std::vector<json> pieces{
      {{"$from", "a"}}, {{"$item", ""}}, {{"$unknown", true}}, "\"},\"x\":\"", 1.5, nullptr};
  for (int i = 0; i < 200; ++i) {
    auto value = pieces[random() % pieces.size()];
    for (auto depth = random() % 3; depth > 0; --depth)
      value = random() % 2 == 0 ? json::array({value, pieces[random() % pieces.size()]})
                                : json{{"$literal", value}};
    auto made =
        first_call(R"({"v":{"$from":"a","path":"/v"}})", {{"structuredContent", {{"v", value}}}});
    CHECK(json::parse(made) == json{{"v", value}});
  }
}

TEST_CASE("a result's data is its structured content, else its text as JSON, else its text") {
  CHECK(data_of(R"({"content":[{"text":"1"}],"structuredContent":{"a":1.50}})", false) ==
        R"({"a":1.50})");
  CHECK(data_of(R"([{"content":[{"text":"[1]"}]},{"content":[{"text":"x"}]}])", false) ==
        R"([[1],"x"])");
  CHECK(data_of(R"({"content":[{"text":"[1]"}]})", true) == R"("[1]")");
}

TEST_CASE("a path that leads nowhere names the stage whose result it was") {
  CHECK_THAT(first_call(R"({"v":{"$from":"a","path":"/b"}})", {{"structuredContent", {{"c", 1}}}}),
             Catch::Contains("the result of a"));
}

TEST_CASE("a task has one runner, and passes to another only when that one is gone") {
  test::scratch_folder folder;
  auto engine = test::engine_in(folder);
  std::optional<task_store> first{std::in_place, engine, "fleet"};
  task_store second{engine, "fleet"}, other_fleet{engine, "other"};
  auto ann = std::make_shared<caller>(caller{.who = {"issuer", "ann"}, .scopes = {scope::write}});
  REQUIRE(first->add({"t", ann, wire::payload{R"({"title":"T"})"}}, {}));
  const auto orphans_of = [](task_store& store) {
    auto found = store.adopt_orphans({});
    return found.others_running ? store.adopt_orphans(instant{std::chrono::seconds{2}}) : found;
  };
  CHECK(orphans_of(second).others_running);
  CHECK_FALSE(second.save("t", {}, {}));
  first.reset();
  CHECK(orphans_of(other_fleet).adopted.empty());
  CHECK(orphans_of(second).adopted == std::vector<std::string>{"t"});
  CHECK(second.own_tasks() == std::vector<std::string>{"t"});
  const task_change written{.result = wire::payload{"{}"}};
  CHECK((second.save("t", written, {}) && second.save("t", written, {})));
  CHECK(second.load("t")->results.size() == 1);
  CHECK(second.save("t", {.cards = {{0, "{}"}}}, {})->submitter->scopes == ann->scopes);
  CHECK_THROWS(second.save("t", {.cards = {{0, R"({"changed":true})"}}}, {}));
  CHECK(second.cards("t") == std::vector<std::string>{"{}"});
}
