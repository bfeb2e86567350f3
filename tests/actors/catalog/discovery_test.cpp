#include <set>

#include "tests/actors/catalog/rig.hpp"

namespace graph_os::test {
namespace {

using Catch::Contains;

std::vector<json> numbered_tools(size_t count, const std::string& description = "Does a thing") {
  std::vector<json> tools;
  tools.reserve(count);
  for (size_t i = 0; i < count; ++i)
    tools.push_back(tool_named(fmt::format("tool_{}", i), true, description));
  return tools;
}

/// An embeddings endpoint that knows one thing: rain goes with umbrellas.
struct weather_model final : config::http_fetcher {
  expected<config::fetch_response> fetch(const config::fetch_request& request) const override {
    ++requests;
    if (down || request.url != "https://models.example/v1/embeddings")
      return config::fetch_response{.status = 503};
    json data;
    auto body = json::parse(request.body);
    for (const auto& text : body["input"]) {
      bool wet = (Contains("rain") || Contains("umbrella")).match(text.get<std::string>());
      data.push_back({{"embedding", {wet ? 1 : 0, wet ? 0 : 1}}});
    }
    return config::fetch_response{.status = 200, .body = dump({{"data", data}})};
  }

  mutable size_t requests = 0;
  bool down = false;
};

} // namespace

TEST_CASE_METHOD(catalog_rig, "what a caller may not use shows in no reply") {
  who = caller_with({scope::read});
  auto open = tool_named("read_ledger");
  auto replies = [&] {
    return std::vector{
        text_of("find_tools", {{"query", "ledgre vault"}}),
        text_of("find_tools", {{"query", "nothing like it"}}),
        text_of("list_catalog", {{"include_tools", true}}),
        text_of("list_catalog", {{"server", "vault"}}),
        text_of("load_tools", {{"tools", {"a__wipe_ledger"}}, {"servers", {"vault"}}}),
        text_of("get_tool_schema", {{"name", "vault__ledger"}}),
        newest()->instructions(*who)};
  };
  show({child_named("a", {open})});
  auto alone = replies();
  auto broken = tool_named("broken_ledger", false);
  broken["inputSchema"] = 1;
  auto vault = child_with({.name = "vault", .required_scopes = {"hr"}, .prefix = "vault"},
                          {tool_named("ledger")});
  vault.problem = "it crashed";
  show({child_named("a", {open, tool_named("wipe_ledger", false), broken}), vault});
  CHECK(replies() == alone);
}

TEST_CASE_METHOD(catalog_rig,
                 "a search's reply stays small, and says how to get a missing schema") {
  auto tools = numbered_tools(20, "Measures rainfall. " + std::string(5000, 'x'));
  for (auto& tool : tools)
    tool["inputSchema"]["description"] = std::string(3000, 'y');
  show({child_named("a", tools)});
  json search{{"query", "rainfall"}};
  auto found = call("find_tools", search);
  CHECK(found["count"] == 8);
  CHECK(found["results"][0]["inputSchema"] == tools[0]["inputSchema"]);
  CHECK_FALSE(found["results"][7].contains("inputSchema"));
  CHECK(text_of("find_tools", search).size() < 12'000);
  CHECK_THAT(text_of("find_tools", search), Contains("get_tool_schema"));
}

TEST_CASE_METHOD(catalog_rig, "a search with no match says so and names the servers") {
  show({child_with({.name = "crm", .description = "Customers", .prefix = "crm"},
                   numbered_tools(1))});
  CHECK_THAT(text_of("find_tools", {{"query", "zebra"}}),
             Contains("No tool matches") && Contains("crm (Customers)"));
}

TEST_CASE_METHOD(catalog_rig, "a wrong name is answered with the nearest ones") {
  show(
      {child_named("files", {tool_named("read_file"), tool_named("read_files"), tool_named("x")})});
  CHECK(newest()->nearest_tools(*who, "files__raed_file").at(0) == "files__read_file");
  CHECK(newest()->nearest_tools(*who, "read_files").at(0) == "files__read_files");
  CHECK(newest()->nearest_tools(*who, "find_tool").at(0) == "find_tools");
  CHECK(newest()->nearest_tools(*who, "zebra").empty());
}

TEST_CASE_METHOD(catalog_rig, "the pages of the catalog hold every tool once, within the limit") {
  settings.result_inline_bytes = GENERATE(2048, 32768);
  show({child_named("a", numbered_tools(150)), child_named("b", {}),
        child_named("c", numbered_tools(33))});
  std::multiset<std::string> names;
  json arguments{{"include_tools", true}};
  do {
    REQUIRE(text_of("list_catalog", arguments).size() <= settings.result_inline_bytes);
    auto page = call("list_catalog", arguments);
    REQUIRE(page["total_tools"] == 183);
    for (const auto& server : page["servers"])
      for (const auto& tool : server["tools"])
        names.insert(tool["prefixed_name"].get<std::string>());
    arguments["cursor"] = page["next_cursor"];
  } while (!arguments["cursor"].is_null());
  CHECK(names.size() == 183);
  CHECK(std::adjacent_find(names.begin(), names.end()) == names.end());
  CHECK(result_of("list_catalog", {{"cursor", "nonsense"}})["isError"] == true);
}

TEST_CASE_METHOD(catalog_rig, "loading stops at the cap, and unloading makes room") {
  settings.mcp_max_mounted_tools = 3;
  show({child_named("a", numbered_tools(3)), child_named("b", numbered_tools(1))});
  CHECK(call("load_tools", {{"servers", {"a"}}})["session_total"] == 3);
  json one_more{{"tools", {"b__tool_0"}}, {"auto_unload", true}};
  CHECK_THAT(dump(call("load_tools", one_more)["failed"]), Contains("limit of 3"));
  CHECK(call("unload_tools", {{"servers", {"a"}}})["unloaded"].size() == 3);
  CHECK(call("load_tools", one_more)["newly_exposed"] == json{"b__tool_0"});
  CHECK(mounted == mounted_tools{{"b__tool_0", true}});
}

TEST_CASE_METHOD(catalog_rig, "the instructions keep to their budget with any fleet") {
  fleet_state members;
  for (int i = 1000; i < 1500; ++i)
    members.push_back(starting_child({.name = fmt::format("server-{}", i), .description = "Some"}));
  show(members);
  CHECK(newest()->instructions(*who).size() < 2048);
  CHECK_THAT(newest()->instructions(*who), Contains("server-1000, ") && Contains(" more."));
}

TEST_CASE_METHOD(catalog_rig, "embeddings are fetched once, and words answer when they are down") {
  auto model = std::make_shared<weather_model>();
  settings.embeddings_url = "https://models.example/v1/";
  secrets = std::make_shared<config::secrets>(settings, model);
  fleet_state members{
      child_named("a", {tool_named("add"), tool_named("sky", true, "Will it rain")})};
  show(members);
  auto best = [&](const char* query) {
    return call("find_tools", {{"query", query}})["results"][0]["tool"];
  };
  CHECK(best("umbrella") == "sky");

  auto requests = model->requests;
  catalog.reset();
  show(members);
  CHECK(best("umbrella") == "sky");
  CHECK(model->requests == requests + 1);

  model->down = true;
  CHECK(best("rain") == "sky");
  CHECK(best("umbrella").is_null());
  CHECK(model->requests == requests + 2);
  model->down = false;
  system.advance(std::chrono::seconds{3});
  CHECK(best("umbrella") == "sky");
}

} // namespace graph_os::test
