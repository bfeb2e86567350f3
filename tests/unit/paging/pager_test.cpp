#include "actors/results/paging/pager.hpp"

#include <fmt/format.h>
#include <catch2/catch.hpp>
#include <random>

#include "actors/protocol/pointer.hpp"
#include "actors/protocol/tokens.hpp"
#include "actors/protocol/wire.hpp"
#include "actors/results/paging/search.hpp"

using namespace graph_os;

namespace {

using pages = std::vector<std::string>;

pages paged(std::string_view text, size_t page_bytes, size_t piece_bytes = 1 << 20) {
  pages made;
  results::pager cutter{page_bytes, [&](std::string_view page) { made.emplace_back(page); }};
  for (size_t at = 0; at < text.size(); at += piece_bytes)
    cutter.add(text.substr(at, piece_bytes));
  cutter.finish();
  return made;
}

std::string random_text(std::mt19937& random, const std::vector<std::string>& pieces, size_t most) {
  std::string text;
  for (auto count = random() % most; count > 0; --count)
    text += pieces[random() % pieces.size()];
  return text;
}

pages search_in(const pages& text, std::string_view phrase) {
  pages lines;
  results::line_search search{phrase, [&](std::string_view line) { lines.emplace_back(line); }};
  for (const auto& page : text)
    search.add_page(page);
  return lines;
}

} // namespace

TEST_CASE("pages fit, hold whole characters, and join to the text however it arrives") {
  std::mt19937 random{3};
  for (int round = 0; round < 500; ++round) {
    auto text = random_text(random, {"abc", "é", "€", "😀", round % 2 ? "\n" : "😀", "},"}, 200);
    auto size = 4 + random() % 60;
    auto made = paged(text, size);
    REQUIRE(fmt::format("{}", fmt::join(made, "")) == text);
    REQUIRE(paged(text, size, 1 + random() % 9) == made);
    REQUIRE(std::ranges::all_of(
        made, [&](auto& page) { return page.size() <= size && wire::is_utf8(page); }));
  }
}

TEST_CASE("a page ends after a line or a row where it can") {
  CHECK(paged("a\nbbbbbbbbb\ncc\n", 10) == pages{"a\n", "bbbbbbbbb\n", "cc\n"});
  CHECK(paged(R"([{"a":1,"b":2},{"a":3,"b":4}])", 24) ==
        pages{R"([{"a":1,"b":2},)", R"({"a":3,"b":4}])"});
  CHECK(paged("a\n" + std::string(18, 'b'), 10) == pages{"a\nbbbbbbbb", "bbbbbbbbbb"});
}

TEST_CASE("a string unescaped in pieces is the string unescaped at once") {
  std::mt19937 random{4};
  for (int round = 0; round < 1000; ++round) {
    auto token = '"' +
                 random_text(random,
                             {"a", "ud83d", "é", R"(\\)", R"(\")", R"(\n)", R"(\u00e9)",
                              R"(\ud83d\ude00)", R"(\ud83d)", R"(\uDE00)"},
                             60) +
                 '"';
    std::string joined;
    results::unescape_in_pieces(token, [&](auto piece) { joined += piece; }, random() % 30);
    REQUIRE(joined == wire::to_string(token));
  }
}

TEST_CASE("a search gives each matching line once, with its page and number") {
  CHECK(search_in({"one\r\nTwo two\r\n", "three\nand two"}, "TWO") ==
        pages{"page 1, line 2: Two two\n", "page 2, line 4: and two\n"});
  CHECK(search_in({"a.c\n"}, ".*").empty());
}

TEST_CASE("a search finds a phrase wherever in a long line the pages break") {
  for (size_t before = 1980; before < 2010; ++before) {
    std::string wide;
    while (wide.size() < 3000)
      wide += "é";
    auto found = search_in(paged(std::string(before, 'x') + "neédle" + wide, 2000), "neédle");
    REQUIRE(found.size() == 1);
    CHECK_THAT(found[0],
               Catch::StartsWith(before < 2000 ? "page 1, line 1: " : "page 2, line 1: ") &&
                   Catch::Contains("neédle"));
    CHECK((found[0].size() < 400 && wire::is_utf8(found[0])));
  }
}

TEST_CASE("a pointer names a part, or says what is there instead") {
  const auto* document = R"( {"rows": [{"a/b": 1.50, "m~": "x y"}], "": 0} )";
  auto at = [&](std::string_view pointer) {
    auto found = wire::resolve_pointer(document, pointer);
    return found ? wire::compact(*found) : found.error().message;
  };
  CHECK(at("/rows/0/a~1b") == "1.50");
  CHECK(at("rows/0/m~0") == R"("x y")");
  CHECK(at("/") == R"({"rows":[{"a/b":1.50,"m~":"x y"}],"":0})");
  CHECK_THAT(at("/rows/1"), Catch::Contains("an array of 1 items"));
  CHECK_THAT(at("/row"), Catch::Contains(R"(the keys ["rows", ""])"));
}
