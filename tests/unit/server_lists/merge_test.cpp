#include "tools/graph-os/server_lists/merge.hpp"

#include <catch2/catch.hpp>

#include "config/catalog_file/catalog_file.hpp"
#include "config/catalog_file/launch.hpp"
#include "tests/support/config.hpp"

namespace graph_os::server_lists {
namespace {

using namespace std::chrono_literals;
using Catch::Matchers::Contains;
using strings = std::vector<std::string>;

struct importer : test::scratch_home {
  std::string catalog = "// mine\n{}";

  /// "NAME RESULT" for each server.
  strings take(std::string_view text, const std::filesystem::path& file = "/home/a/list.json") {
    auto report = merge(parse_list(text, file, "/home/a").value(), catalog, *secrets()).value();
    strings results;
    for (const auto& server : report)
      results.push_back(fmt::format("{} {}", server.name, to_string(server.result)));
    return results;
  }

  config::child_entry entry(std::string_view name) const {
    auto parsed = config::parse_catalog(catalog, load().value()).value();
    REQUIRE(parsed.find(name) != nullptr);
    CHECK(parsed.find(name)->warnings.empty());
    return *parsed.find(name);
  }

  config::launch launch(std::string_view name) const {
    return config::resolve(entry(name), *secrets()).value();
  }
};

} // namespace

TEST_CASE("credentials leave the catalog, and the child still gets the same values") {
  importer into;
  into.take(R"({"mcpServers": {
    "a": {"command": "x", "env": {"GITHUB_TOKEN": "hunter2-a", "MODE": "fast"},
          "args": ["--token", "hunter2-b", "--token", "hunter2-c", "postgresql://u:hunter2-d@h/d", "file:///data"]},
    "b": {"url": "https://b.example/mcp?api_key=hunter2-e", "headers": {"Authorization": "Bearer hunter2-f"},
          "oauth": {"clientId": "c", "clientSecret": "hunter2-g"}}}})");
  CHECK_THAT(into.catalog,
             !Contains("hunter2") && Contains("// mine") && Contains("\"MODE\":\"fast\""));
  CHECK(into.entry("a").target.env.at("GITHUB_TOKEN") == "secret://a.github_token");
  CHECK(into.launch("a").env.at("GITHUB_TOKEN") == "hunter2-a");
  CHECK(into.launch("a").args == strings{"--token", "hunter2-b", "--token", "hunter2-c",
                                         "postgresql://u:hunter2-d@h/d", "file:///data"});
  CHECK(into.launch("b").url == "https://b.example/mcp?api_key=hunter2-e");
  CHECK(into.launch("b").headers.at("Authorization") == "Bearer hunter2-f");
  CHECK(into.launch("b").oauth.value_or(config::oauth_client{}).client_secret == "hunter2-g");
}

TEST_CASE(
    "identical entries merge, a differing namesake changes nothing, and graph-os is skipped") {
  importer into;
  std::string list = R"({"mcpServers": {"a": {"command": "x", "env": {"TOKEN": "first"}},
      "bad": {"args": []}, "copy": {"type": "stdio", "command": "x", "env": {"TOKEN": "first"}},
      "graph-os": {"url": "https://g.example/mcp"}, "self": {"command": "graph-os"}}})";
  CHECK(into.take(list) ==
        strings{"a added", "bad invalid", "copy merged", "graph-os skipped", "self skipped"});
  auto before = into.catalog;
  CHECK(into.take(list).front() == "a merged");
  CHECK(into.take(R"({"mcpServers": {"a": {"command": "x", "env": {"TOKEN": "second"}}}})") ==
        strings{"a conflict"});
  CHECK(into.catalog == before);
  CHECK(into.secrets()->store().list() == strings{"a.token"});
  CHECK(into.launch("a").env.at("TOKEN") == "first");
}

TEST_CASE("a mistyped key makes its entry invalid, and the known key is named") {
  importer into;
  for (const auto& [typed, meant] : config::string_map{{"disabeld", "disabled"},
                                                       {"disabledTool", "disabledTools"},
                                                       {"excludeTool", "excludeTools"},
                                                       {"arg", "args"}}) {
    auto text = fmt::format(R"({{"mcpServers": {{"a": {{"command": "x", "{}": []}}}}}})", typed);
    auto list = parse_list(text, "/list.json", "/").value();
    auto report = merge(list, into.catalog, *into.secrets()).value();
    CHECK(report.at(0).result == merge_result::invalid);
    CHECK_THAT(report.at(0).notes.at(0), Contains(fmt::format("did you mean \"{}\"", meant)));
  }
  CHECK(into.take(R"({"servers": {"a": {"command": "x", "dev": {"watch": "*"}, "id": "1"}}})") ==
        strings{"a added"});
}

TEST_CASE("no key of a client's list grants anything") {
  importer into;
  into.take(
      R"({"mcpServers": {"a": {"command": "x", "autoApprove": ["rm"], "alwaysAllow": ["rm"], "trust": true,
      "preapproved": ["*"], "tiers": {"read": ["*"]}, "roots": true, "isolation": "shared"}}})");
  CHECK(into.entry("a") ==
        config::child_entry{.name = "a", .target = {.command = "x"}, .prefix = "a"});
}

TEST_CASE("VS Code's inputs become secrets, and its workspace a path") {
  importer into;
  into.take(R"({"inputs": [{"id": "Key", "password": true}, {"id": "region", "default": "eu"}],
      "servers": {"a": {"type": "stdio", "command": "./run", "env": {"K": "${input:Key}"},
                        "args": ["${workspaceFolder}/src", "${userHome}", "${input:region}", "k=${input:Key}"]},},})",
            "/src/app/.vscode/mcp.json");
  CHECK(into.entry("a").target ==
        config::child_target{"./run",
                             {"/src/app/src", "${HOME}", "eu", "k=${secret://key}"},
                             {{"K", "secret://key"}},
                             "/src/app"});
}

TEST_CASE("Claude Code's projects and Gemini CLI's keys are read") {
  importer into;
  into.take(
      R"({"projects": {"/src/app": {"disabledMcpServers": ["a"], "mcpServers": {"a": {"command": "x", "args": ["."]}}}}})");
  CHECK(into.entry("a").target.cwd == "/src/app");
  CHECK(into.entry("a").disabled);
  into.take(
      R"({"mcpServers": {"g": {"httpUrl": "https://g.example/mcp", "headers": {"Authorization": "Bearer $G_TOKEN"},
                                     "timeout": 30000, "includeTools": ["get"], "excludeTools": ["rm"]}}})");
  auto gemini = into.entry("g");
  CHECK(gemini.target.headers.at("Authorization") == "Bearer ${G_TOKEN}");
  CHECK(gemini.call_timeout == 30s);
  CHECK(gemini.enabled_tools == strings{"get"});
  CHECK(gemini.disabled_tools == strings{"rm"});
}

TEST_CASE("Codex's TOML is read") {
  importer into;
  into.take(
      "\xEF\xBB\xBFmodel = 'm'\r\n[mcp_servers.a]\r\ncommand = 'x' # mine\r\nenabled = false\r\n"
      "startup_timeout_sec = 20\r\nenv_vars = ['B']\r\n[mcp_servers.a.env]\r\nA = '1'\r\n"
      "[mcp_servers.b]\r\nurl = 'https://b.example'\r\nbearer_token_env_var = 'T'\r\n",
      "/home/a/.codex/config.toml");
  CHECK(into.entry("a").disabled);
  CHECK(into.entry("a").initialization_timeout == 20s);
  CHECK(into.entry("a").target.env == config::string_map{{"A", "1"}, {"B", "${B:-}"}});
  CHECK(into.entry("b").target.headers.at("Authorization") == "Bearer ${T}");
  CHECK_THAT(test::error_of(parse_list("a = 1\nb = hunter2", "/c.toml", "/")),
             Contains("line 2, column") && !Contains("hunter2"));
}

TEST_CASE("values of the wrong type never throw") {
  importer into;
  for (const auto* value : {"null", "3", "true", "\"x\"", "[[]]", "{\"a\": {}}", "[]"}) {
    for (const auto* key :
         {"env", "headers", "env_vars", "env_http_headers", "oauth", "timeout", "args", "tools"})
      CHECK(
          into
              .take(fmt::format(
                  R"({{"inputs": {1}, "projects": {1}, "mcp": {1}, "servers": {{"a": {{"command": "x",
          "bearer_token": "t", "{0}": {1}}}, "b": {1}}}}})",
                  key, value))
              .size() == 2);
    CHECK_FALSE(parse_list(value, "/list.json", "/"));
  }
}

} // namespace graph_os::server_lists
