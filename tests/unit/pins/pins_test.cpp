#include "actors/catalog/pins/pins.hpp"

#include <catch2/catch.hpp>
#include <random>
#include <utility>

#include "actors/catalog/pins/difference.hpp"
#include "tests/support/engine.hpp"

namespace graph_os {
namespace {

using pin_standing = pin_verdict::standing;

/// Each version serves as its own fingerprint and definition.
struct pinned_server {
  test::scratch_folder folder;
  pin_store store{test::engine_in(folder)};

  pin_verdict see(std::string_view tool, std::string_view version, bool read_only,
                  bool strict = false) {
    std::array tools{sighting{tool, version, version, read_only}};
    return store.review("notes", tools, strict).value().verdicts.at(0);
  }

  pin only_pin() { return store.list().value().at(0); }
};

} // namespace

TEST_CASE_METHOD(pinned_server, "a change is news once, to whichever process sees it first") {
  CHECK_FALSE(see("get", "1", true).news);
  auto changed = see("get", "2", true);
  CHECK((changed.news && changed.state == pin_standing::changed && changed.earlier == "1"));
  pin_store other{test::engine_in(folder)};
  std::array same{sighting{"get", "2", "2", true}};
  CHECK_FALSE(other.review("notes", same, false).value().verdicts.at(0).news);
}

TEST_CASE_METHOD(pinned_server, "under strict pins only a first listing is pinned unasked") {
  CHECK(see("get", "1", true, true).state == pin_standing::pinned);
  CHECK(see("put", "p", false, true).state == pin_standing::added);
  CHECK(see("put", "p", false, false).state == pin_standing::pinned);
}

TEST_CASE_METHOD(pinned_server, "a definition that came after the one shown is not accepted") {
  see("get", "1", true);
  see("get", "2", true);
  auto shown = only_pin();
  see("get", "3", true);
  CHECK_FALSE(store.accept(shown).has_value());
  CHECK(only_pin().definition == "1");
  CHECK(store.acceptances("notes").value() == 0);
}

TEST_CASE_METHOD(pinned_server, "in any history, a tier drops only by acceptance") {
  std::mt19937 random{5};
  std::string pinned = "0", seen = "0";
  bool trusted = true;
  auto says_read_only = [](const std::string& version) { return version < "2"; };
  see("get", seen, true);
  for (int step = 0; step < 300; ++step) {
    if (random() % 4 == 0) {
      REQUIRE(store.accept(only_pin()).has_value());
      pinned = seen;
      trusted = says_read_only(seen);
    }
    auto before = std::exchange(seen, std::to_string(random() % 4));
    trusted = trusted && says_read_only(seen);
    auto verdict = see("get", seen, says_read_only(seen));
    REQUIRE(verdict.read_only == trusted);
    REQUIRE(verdict.news == (before != seen));
    REQUIRE((verdict.state == pin_standing::pinned) == (pinned == seen));
    auto stored = only_pin();
    REQUIRE((stored.definition == pinned && stored.seen_definition == seen));
    REQUIRE(stored.pending() == (pinned != seen || trusted != says_read_only(seen)));
  }
}

TEST_CASE("a difference names each changed member, and ignores order and spacing") {
  auto found = differences(R"({"a": {"b": 1, "c": [1, 2]}, "gone": true})",
                           R"({"new": "x", "a": {"c": [1,2], "b": 2}})");
  std::string text;
  for (const auto& [path, before, after] : found)
    text += fmt::format("{}:{}>{} ", path, before, after);
  CHECK(text == R"(a.b:1>2 gone:true> new:>"x" )");
}

} // namespace graph_os
