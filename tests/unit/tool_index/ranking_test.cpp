#include <catch2/catch.hpp>
#include <cmath>
#include <random>

#include "actors/catalog/index/tool_index.hpp"
#include "actors/catalog/index/words.hpp"

namespace graph_os::ranking {
namespace {

using names = std::vector<std::string>;
constexpr tier_mask every_tier = 7;

struct sample_server {
  std::string name;
  std::string about;
  std::vector<tool_text> tools;
};

tool_text sample_tool(const std::string& name, const std::string& description,
                      tier level = tier::read) {
  return {.name = name, .prefixed_name = "x__" + name, .description = description, .level = level};
}

struct sample_fleet {
  std::vector<sample_server> servers;

  findings search(std::string_view query, std::vector<tier_mask> visible = {},
                  const std::vector<float>& similarity = {}) const {
    std::vector<std::shared_ptr<const segment>> segments;
    segments.reserve(servers.size());
    for (const auto& server : servers)
      segments.push_back(std::make_shared<segment>(server.name, server.about, server.tools));
    visible.resize(servers.size(), every_tier);
    return tool_index{segments}.search({query, 5, visible, similarity});
  }

  names names_in(const findings& found) const {
    names result;
    for (auto one : found.hits)
      result.push_back(servers[one.server].tools[one.tool].name);
    return result;
  }

  std::string best(std::string_view query) const { return names_in(search(query)).at(0); }
};

const sample_fleet office{{
    {"files",
     "",
     {sample_tool("read_file", "Read a file."),
      sample_tool("read_many_files", "Read file after file: read_file for each file."),
      sample_tool("read_file_lines", "Read lines of a file."),
      sample_tool("read_file_head", "Read the start of a file."),
      sample_tool("read_file_tail", "Read the end of a file."),
      sample_tool("read_file_range", "Read a part of a file.")}},
    {"mail", "", {sample_tool("send", "Send an email message.")}},
    {"git", "", {sample_tool("clone", "Copy a repository.")}},
    {"acme", "Payroll and salaries", {sample_tool("run", "Start a run.")}},
    {"tianqi", "", {sample_tool("forecast", "查询城市天气预报")}},
}};

} // namespace

TEST_CASE("identifiers are split, case is folded, and unspaced scripts give pairs") {
  CHECK(words_of("getHTTPServer_v2") ==
        names{"get", "http", "server", "gethttpserver", "v", "2", "v2"});
  CHECK(words_of("List the URLs") == names{"list", "urls"});
  CHECK(words_of("Émile ПОИСК") == names{"émile", "поиск"});
  CHECK(words_of("天气预报，好\xff") == names{"天气", "气预", "预报", "好"});
}

TEST_CASE("a tool's exact name comes first, however it is written") {
  CHECK(office.best("read_file") == "read_file");
  CHECK(office.best("Read File") == "read_file");
  CHECK(office.best("x__send") == "send");
  CHECK(office.best("send an email message with readFileTail") == "read_file_tail");
}

TEST_CASE(
    "misspellings, short forms, other verbs, other scripts and a server's description find a "
    "tool") {
  CHECK(office.best("mesage") == "send");
  CHECK(office.best("repositroy") == "clone");
  CHECK(office.best("repo") == "clone");
  CHECK(office.best("execute") == "run");
  CHECK(office.best("北京天气") == "forecast");
  CHECK(office.best("salary") == "run");
  CHECK(office.best("to ann@example.com") == "send");
}

TEST_CASE("each intent of a request gets a place") {
  CHECK_THAT(office.names_in(office.search("read a file, read another file, then email it")),
             Catch::VectorContains<std::string>("send"));
}

TEST_CASE("a search with no good match is not convincing") {
  CHECK(office.search("zebra quartz").hits.empty());
  CHECK(office.search("").hits.empty());
  CHECK(sample_fleet{}.search("file").hits.empty());
  CHECK_FALSE(office.search("start the orbital laser cannon").convincing);
  CHECK(office.search("send email").convincing);
}

TEST_CASE("similarity finds a tool that shares no word, but never a hidden one") {
  std::vector<float> similarity{0.1, 0.1, 0.1, NAN, 0.1, 0.1, 0.2, 0.1, 0.1, 0.9};
  CHECK(office.names_in(office.search("umbrella", {}, similarity)).at(0) == "forecast");
  CHECK(office.names_in(office.search("umbrella", {7, 7, 7, 7, 0}, similarity)) == names{"send"});
}

TEST_CASE("hidden tools change no hit and no score") {
  std::mt19937 random{3};
  auto phrase = [&](size_t count) {
    std::string text;
    for (size_t i = 0; i < count * 6; ++i)
      text += i % 6 == 5 || (i % 6 == 4 && random() % 2 == 0) ? ' ' : "bko"[random() % 3];
    return text;
  };
  for (int round = 0; round < 100; ++round) {
    sample_fleet whole, seen;
    std::vector<tier_mask> visible;
    for (int i = 0; i < 8; ++i) {
      auto& server = whole.servers.emplace_back(sample_server{phrase(1), phrase(2)});
      auto part = server;
      visible.push_back(random() % 8);
      for (int j = 0; j < 12; ++j) {
        server.tools.push_back(sample_tool(phrase(2), phrase(5), static_cast<tier>(random() % 3)));
        if ((visible.back() & mask_of(server.tools.back().level)) != 0)
          part.tools.push_back(server.tools.back());
      }
      if (!part.tools.empty())
        seen.servers.push_back(part);
    }
    auto query = phrase(1 + round % 6);
    auto filtered = whole.search(query, visible);
    auto alone = seen.search(query);
    REQUIRE(whole.names_in(filtered) == seen.names_in(alone));
    REQUIRE(filtered.convincing == alone.convincing);
    for (size_t i = 0; i < alone.hits.size(); ++i)
      REQUIRE(filtered.hits[i].score == alone.hits[i].score);
  }
}

} // namespace graph_os::ranking
