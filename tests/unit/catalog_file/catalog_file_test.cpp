#include "config/catalog_file/catalog_file.hpp"

#include <catch2/catch.hpp>

#include "config/catalog_file/keys.hpp"
#include "config/catalog_file/launch.hpp"
#include "tests/support/config.hpp"

namespace graph_os::config {
namespace {

using namespace std::chrono_literals;
using Catch::Matchers::Contains;
using test::error_of;
using strings = std::vector<std::string>;

fleet_catalog catalog_with(std::string_view entry, const settings& values = default_settings("/")) {
  return parse_catalog(fmt::format(R"({{"mcpServers": {{"a-mcp": {}}}}})", entry), values).value();
}

child_entry entry_of(std::string_view entry, const settings& values = default_settings("/")) {
  return catalog_with(entry, values).entries.at(0);
}

} // namespace

TEST_CASE("defaults depend on the transport and the profile") {
  auto local = entry_of(R"({"command": "x"})");
  CHECK(local == child_entry{.name = "a-mcp", .target = {.command = "x"}, .prefix = "a"});
  auto remote = entry_of(R"({"url": "https://a.example/mcp", "prefix": ""})");
  CHECK(remote.transport == child_transport::remote);
  CHECK(remote.parallel_writes);
  CHECK(remote.prefix.empty());

  auto enterprise = default_settings("/");
  enterprise.deployment_profile = profile::enterprise;
  CHECK_THAT(entry_of(R"({"command": "x"})", enterprise).problem,
             Contains("must state \"isolation\""));
  auto stated = entry_of(R"({"command": "x", "isolation": "shared"})", enterprise);
  CHECK(stated.usable());
  CHECK_FALSE(stated.trust_annotations);
}

TEST_CASE("an entry reads the same with numbers, booleans and lists written as strings") {
  CHECK(
      entry_of(
          R"({"command": "x", "args": ["1"], "env": {"A": "true"}, "roots": true, "timeout": 1.5,
                     "pool_size": 2, "disabledTools": ["a", "b"], "pins": "strict"})") ==
      entry_of(
          R"({"Command": " x ", "args": [1], "env": {"A": true}, "roots": "TRUE", "timeout": "1.5",
                     "pool_size": " 2", "disabledTools": "a, b", "pins": "Strict", "cwd": null,})"));
}

TEST_CASE("an entry's own keys beat the fleet-wide ones, and timeout stands for both timeouts") {
  auto values = default_settings("/");
  values.mcp_child = {{"CALL_TIMEOUT", "7"}, {"MAX_CONCURRENCY", "3"}, {"DISABLED_TOOLS", "rm"}};
  auto plain = entry_of(R"({"command": "x"})", values);
  CHECK(plain.call_timeout == 7s);
  CHECK(plain.max_concurrency == 3);
  CHECK_FALSE(plain.offers("rm"));
  auto own = entry_of(R"({"command": "x", "initialization_timeout": 1, "timeout": 2})", values);
  CHECK(own.call_timeout == 2s);
  CHECK(own.initialization_timeout == 1s);

  values.mcp_child = {{"POOL_SIZE", "0"}};
  CHECK_THAT(error_of(parse_catalog("{}", values)), Contains("MCP_CHILD_POOL_SIZE must be"));
  values.mcp_child = {{"TIMOUT", "1"}};
  CHECK_THAT(error_of(parse_catalog("{}", values)), Contains("did you mean MCP_CHILD_TIMEOUT"));
}

TEST_CASE("the stricter tier wins, and an empty enabledTools offers nothing") {
  auto entry = entry_of(R"({"command": "x", "enabledTools": [],
                            "tiers": {"read": ["get*"], "file": ["get_f*"], "write": ["*_set"]}})");
  CHECK(entry.stated_tier("get_a") == tier::read);
  CHECK(entry.stated_tier("get_file") == tier::file);
  CHECK(entry.stated_tier("get_file_set") == tier::write);
  CHECK_FALSE(entry.stated_tier("other"));
  CHECK_FALSE(entry.offers("get_a"));
}

TEST_CASE("a faulty entry disables that child alone") {
  auto [entry, problem] = GENERATE(table<std::string, std::string>({
      {R"({"command": "x", "disabledTool": ["rm"]})", "did you mean \"disabledTools\""},
      {R"({"command": "x", "args": "a b"})", "one string for each argument"},
      {R"({"command": "x", "args": ["--python", 3.10]})", "must be in quotes"},
      {R"({"command": "x", "url": "https://a"})", "not both"},
      {R"({"command": "x", "type": "sse"})", "needs \"url\""},
      {R"({"command": "x", "tiers": {"raed": []}})", "the tiers are"},
      {R"({"command": "x", "timeout": 0})", "more than 0"},
      {R"({"command": "x", "env": {"A=B": "c"}})", "invalid name"},
      {R"({"url": "a.example"})", "must be a URL"},
      {"{}", "either"},
      {"3", "JSON object"},
  }));
  auto catalog = catalog_with(entry + R"(, "b": {"command": "x", "autoApprove": []})");
  CHECK_THAT(catalog.find("a-mcp")->problem, Contains(problem));
  CHECK(catalog.find("b")->usable());
  CHECK_THAT(catalog.find("b")->warnings.at(0), Contains("autoApprove"));
}

TEST_CASE("a broken or misplaced list is an error, never an empty fleet") {
  test::scratch_home home;
  CHECK(load_catalog(*home.load())->entries.empty());
  home.environment["MCP_CONFIG"] = home.folder / "missing.json";
  CHECK_THAT(error_of(load_catalog(*home.load())),
             Contains("cannot be read") && !Contains("missing"));
  for (const auto* text :
       {"", "[]", R"({"servers": {}})", R"({"mcpServer": {}})", R"({"mcpServers": []})",
        R"({"mcpServers": {}, "b": {"command": "x"}})", R"({"mcpServers": {"a": {})"})
    CHECK_FALSE(parse_catalog(text, default_settings("/")));
}

TEST_CASE("graph-os itself is skipped, but a child that only mentions it is not") {
  auto values = default_settings("/");
  values.mcp_transport = transport::streamable_http;
  for (const auto* entry :
       {R"({"command": "/usr/bin/graph-os"})", R"({"url": "http://localhost:9000/mcp"})",
        R"({"command": "env", "args": ["A=/b", "graph-os"]})",
        R"({"command": "sh", "args": ["-c", "exec graph-os --scope read"]})"})
    CHECK(catalog_with(entry, values).skipped == strings{"a-mcp"});
  for (const auto* entry : {R"({"command": "npx", "args": ["-y", "files", "/src/graph-os"]})",
                            R"({"url": "http://localhost:9001/mcp"})"})
    CHECK(catalog_with(entry, values).skipped.empty());
}

TEST_CASE(
    "a child gets expanded values and only the inherited variables, and its secrets are known") {
  test::scratch_home home;
  home.environment.insert({{"A", "aaa"},
                           {"MY_TOKEN", "by-variable"},
                           {"OTHER", "by-reference"},
                           {"LC_ALL", "C"},
                           {"DOCKER_PASSWORD", "x"},
                           {"KG_TOKEN", "y"}});
  auto child =
      resolve(entry_of(R"({"command": "~/x", "env": {"B": "env://OTHER", "API_KEY": "literal"},
      "args": ["${A}/${env:A}", "${UNSET:-d}", "${MY_TOKEN}", "u=${env://OTHER}", "$${A} ${1} $A",
               "${:-file:///x}", "--password", "after-flag"]})"),
              *home.secrets())
          .value();
  CHECK(child.command == home.folder / "x");
  CHECK(child.args == strings{"aaa/aaa", "d", "by-variable", "u=by-reference", "${A} ${1} $A",
                              "file:///x", "--password", "after-flag"});
  CHECK(child.env == string_map{{"API_KEY", "literal"},
                                {"B", "by-reference"},
                                {"GRAPH_OS_CHILD", "1"},
                                {"HOME", home.folder.path()},
                                {"LC_ALL", "C"},
                                {"PATH", "/usr/bin:/bin"}});
  CHECK(child.secret_values == strings{"after-flag", "by-reference", "by-variable", "literal"});
}

TEST_CASE("a value that cannot be filled in stops that child with its cause") {
  test::scratch_home home;
  home.environment["TWO_LINES"] = "a\r\nHost: b";
  auto problem = [&](std::string_view entry) {
    return error_of(resolve(entry_of(entry), *home.secrets()));
  };
  CHECK(problem(R"({"command": "${NONE}"})") == "the variable NONE is not set");
  CHECK(problem(R"({"command": "x", "env": {"A": "env://NONE"}})") ==
        "secret env://NONE is not set");
  CHECK_THAT(problem(R"({"command": "${input:key}"})"), Contains("VS Code"));
  CHECK_THAT(problem(R"({"url": "https://a", "headers": {"A": "${TWO_LINES}"}})"),
             Contains("line break"));
}

TEST_CASE("a preapproval is added once, through a link, with comments and layout kept") {
  test::scratch_home home;
  auto file =
      home.write("real.json",
                 "{\"mcpServers\": {\r\n\t\"a\": {\r\n\t\t\"command\": \"x\" // mine\r\n\t},"
                 "\"b\": {\"command\": \"x\", \"preapproved\": \"old\"}}}");
  auto link = home.folder / "link.json";
  create_symlink(file, link);
  for (const auto* glob : {"one", "two", "one"})
    REQUIRE(add_preapproved(link, "a", glob));
  REQUIRE(add_preapproved(link, "b", "new"));
  CHECK_THAT(error_of(add_preapproved(link, "c", "x")), Contains("no entry \"c\""));
  CHECK(read_file(file).value() ==
        "{\"mcpServers\": {\r\n\t\"a\": {\r\n\t\t\"command\": \"x\", // "
        "mine\r\n\t\t\"preapproved\": [\"one\", \"two\"]\r\n\t},"
        "\"b\": {\"command\": \"x\", \"preapproved\": [\"old\",\"new\"]}}}");
}

TEST_CASE("the catalog's page names every key, and the examples load without complaint") {
  auto page = read_file("docs/catalog.md").value();
  for (const auto& key : entry_keys())
    CHECK_THAT(page, Contains(fmt::format("`{}`", key.name)));
  size_t entries = 0;
  for (const auto& example : std::filesystem::directory_iterator{"config/examples"}) {
    auto values =
        load_settings({{"HOME", "/"}, {"AGENT_UTILITIES_CONFIG_DIR", example.path()}}).value();
    CHECK(values.warnings.empty());
    auto catalog = load_catalog(values).value();
    for (const auto& entry : catalog.entries) {
      CHECK(entry.problem.empty());
      CHECK(entry.warnings.empty());
      ++entries;
    }
  }
  CHECK(entries > 0);
}

} // namespace graph_os::config
