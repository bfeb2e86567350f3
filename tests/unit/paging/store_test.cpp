#include "actors/results/paging/store.hpp"

#include <catch2/catch.hpp>

#include "config/base/json.hpp"
#include "tests/support/engine.hpp"

using namespace graph_os;
using namespace std::chrono_literals;

namespace {

constexpr size_t inline_limit = 2000;

std::string table_of(size_t rows) {
  std::string text;
  for (size_t i = 1; i <= rows; ++i)
    text += fmt::format("row {:04}é\n", i);
  return text;
}

json block_of(const std::string& text) {
  return {{"type", "text"}, {"text", text}};
}

json as_json(const mcp::outcome& reply) {
  const auto* no = std::get_if<mcp::refusal>(&reply);
  return wire::to_json((no ? no->to_result() : std::get<mcp::result>(reply)).object.text()).value();
}

std::string code_of(json reply) {
  return std::string{string_member(reply["_meta"]["graph-os/error"], "code")};
}

struct stocked {
  json put_text(std::string whole, const principal& owner, bool is_resource = false) {
    auto [reply, id] = results::store_result(shelf, owner, {wire::payload{std::move(whole)}},
                                             is_resource, inline_limit, now += 1ms);
    last_id = id;
    return as_json(reply);
  }

  json put(const json& whole) { return put_text(whole.dump(), alice, whole.contains("contents")); }

  std::string put_rows(size_t rows, const principal& owner) {
    auto code = code_of(put_text(json{{"content", {block_of(table_of(rows))}}}.dump(), owner));
    return code.empty() ? last_id : code;
  }

  json read(const results::selection& wanted, const principal& reader) {
    return as_json(results::read_result(shelf, reader, wanted, inline_limit, now));
  }

  std::string joined(const std::string& search = "", const std::string& pointer = "") {
    std::string text;
    for (size_t page = 1, pages = 1; page <= pages; ++page) {
      auto reply = read({last_id, page, search, pointer}, alice);
      INFO(reply);
      pages = reply["_meta"].at("graph-os/result")["pages"];
      std::string first = reply["content"][0]["text"];
      REQUIRE(first.size() + reply["content"][1]["text"].get<std::string>().size() <= inline_limit);
      text += first;
    }
    return text;
  }

  test::scratch_folder folder;
  results::shelf_limits limits{1h, 40'000, 60'000, folder.path()};
  results::shelf shelf{test::engine_in(folder), limits};
  timestamp now = timestamp::clock::now();
  principal alice{"issuer", "alice"};
  principal bob{"issuer", "bob"};
  std::string last_id;
};

} // namespace

TEST_CASE_METHOD(stocked,
                 "a result whose text fits is left alone, however long its escapes or images") {
  json whole{{"content",
              {block_of(std::string(inline_limit, '\1')),
               {{"type", "image"}, {"data", std::string(50'000, 'A')}}}}};
  CHECK(put(whole) == whole);
  CHECK(std::filesystem::is_empty(folder.path()));
  put({{"content", {block_of(std::string(inline_limit + 1, 'x'))}}});
  CHECK_FALSE(last_id.empty());
}

TEST_CASE_METHOD(stocked,
                 "a paged reply has page 1, the other blocks and members, and the next call") {
  const json image{{"type", "image"}, {"data", "AAAA"}, {"mimeType", "image/png"}};
  const json embedded{{"type", "resource"},
                      {"resource", {{"uri", "file:///t"}, {"text", table_of(900)}}}};
  auto reply = put({{"content", {image, block_of("heading"), embedded}},
                    {"structuredContent", {{"rows", 900}}},
                    {"isError", true},
                    {"extra", 1},
                    {"_meta", {{"child", 2}}}});
  auto whole = "heading\n" + table_of(900);
  CHECK(joined() == whole);
  CHECK_THAT(whole, Catch::StartsWith(reply["content"][0]["text"]));
  CHECK(reply["content"][1] == image);
  CHECK_THAT(
      reply["content"][2]["text"].get<std::string>(),
      Catch::Contains(fmt::format(R"(read_result with {{"result_id":"{}","page":2}})", last_id)) &&
          Catch::Contains("file:///t"));
  CHECK(reply["_meta"]["graph-os/result"]["total_bytes"] == whole.size());
  CHECK((reply["isError"] == true && reply["extra"] == 1 && reply["_meta"]["child"] == 2));
  CHECK_FALSE(reply.contains("structuredContent"));
}

TEST_CASE_METHOD(stocked,
                 "structured content is the text when there is none, and else is at a pointer") {
  const json structured{{"rows", std::vector<int>(2000, 7)}};
  put({{"content", json::array()}, {"structuredContent", structured}});
  CHECK(joined() == structured.dump());
  put({{"content", {block_of("2000 rows")}}, {"structuredContent", structured}});
  CHECK(joined() == "2000 rows");
  CHECK(joined("", "/") == structured.dump());
  CHECK(joined("", "/rows/1999") == "7");
}

TEST_CASE_METHOD(stocked, "a pointer reaches into JSON text as an editor saved it") {
  const json file{{"rows", std::vector<int>(900, 7)}, {"name", "x"}};
  auto text = "\xEF\xBB\xBF" + file.dump(2) + "\r\n";
  put({{"content", {block_of(text)}}, {"structuredContent", {{"content", text}}}});
  CHECK(joined("", "/rows") == file["rows"].dump());
  CHECK_THAT(read({last_id, 1, "", "/nmae"}, alice).dump(), Catch::Contains("rows"));
  put_rows(900, alice);
  CHECK(code_of(read({last_id, 1, "", "/rows"}, alice)) == "invalid_arguments");
}

TEST_CASE_METHOD(stocked, "a search names the page that has the line, and is itself paged") {
  put_rows(900, alice);
  auto line = joined("ROW 0777");
  CHECK_THAT(line, Catch::EndsWith(", line 777: row 0777é\n"));
  CHECK_THAT(read({last_id, std::stoul(line.substr(5))}, alice).dump(),
             Catch::Contains("row 0777"));
  CHECK(std::ranges::count(joined("row"), '\n') == 900);
}

TEST_CASE_METHOD(stocked, "a lone surrogate does not stop a result") {
  put_text(R"({"content":[{"type":"text","text":"\ud83d)" + std::string(3000, 'x') + "\"}]}",
           alice);
  CHECK(joined() == "\uFFFD" + std::string(3000, 'x'));
}

TEST_CASE_METHOD(stocked, "a large resource stays a resource result that says how to go on") {
  const json blob{{"uri", "file:///b"}, {"blob", "AAAA"}};
  auto reply =
      put({{"contents",
            {blob, {{"uri", "file:///t"}, {"mimeType", "text/csv"}, {"text", table_of(900)}}}}});
  const auto& items = reply["contents"];
  CHECK((items[0]["uri"] == "file:///t" && items[0]["mimeType"] == "text/csv" && items[1] == blob));
  CHECK(items[2]["uri"] == "file:///t");
  CHECK_THAT(items[2]["text"].get<std::string>(), Catch::Contains("read_result"));
  CHECK(joined() == table_of(900));
}

TEST_CASE_METHOD(stocked, "a result is its owner's, survives a restart, and expires") {
  auto id = put_rows(900, alice);
  shelf = results::shelf{test::engine_in(folder), limits};
  CHECK(joined() == table_of(900));
  CHECK(read({id}, bob) == read({"no such id"}, bob));
  CHECK(code_of(read({id, 99}, alice)) == "invalid_arguments");
  now += 1h;
  CHECK(code_of(read({id}, alice)) == "not_found");
}

TEST_CASE_METHOD(stocked, "a quota drops the owner's oldest result, and never another's") {
  auto oldest = put_rows(1500, alice);
  auto newer = put_rows(1500, alice);
  CHECK(put_rows(4000, alice) == "too_large");
  CHECK(code_of(read({oldest}, alice)).empty());
  put_rows(1500, alice);
  CHECK(code_of(read({oldest}, alice)) == "not_found");
  CHECK(put_rows(3000, bob) == "too_large");
  CHECK(code_of(read({newer}, alice)).empty());
  now += 1h;
  CHECK(put_rows(3000, bob) != "too_large");
}
