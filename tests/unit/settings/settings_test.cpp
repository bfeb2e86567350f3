#include "config/settings/settings.hpp"

#include <catch2/catch.hpp>

#include "config/settings/table.hpp"
#include "config/settings/url.hpp"
#include "tests/support/config.hpp"

namespace graph_os::config {

using namespace std::chrono_literals;
using Catch::Matchers::Contains;
using test::error_of;

TEST_CASE("with no config file the tiny profile runs, and nothing is created") {
  test::scratch_home home;
  auto values = home.load().value();
  CHECK(values.deployment_profile == profile::tiny);
  CHECK(values.mcp_config == home.folder / ".config/agent-utilities/mcp_config.json");
  CHECK(values.state_folder == home.folder / ".local/state/graph-os");
  CHECK(values.mcp_max_request_bytes == 16 << 20);
  CHECK(values.result_ttl == 24h);
  CHECK(values.actor_threads == std::max<size_t>(usable_cpus() / 2, 1));
  CHECK(values.origins.empty());
  CHECK(is_empty(home.folder.path()));
}

TEST_CASE("every default is a valid value of its setting") {
  settings values;
  for (const auto& row : settings_table())
    if (!row.default_text.empty())
      CHECK(error_of(row.read(row.default_text, "/", values)).empty());
}

TEST_CASE("our own folder variables beat the XDG ones, and a relative XDG path is ignored") {
  string_map environment{{"HOME", "/h"}, {"XDG_CONFIG_HOME", "/x"}, {"XDG_STATE_HOME", "relative"}};
  CHECK(locate_folders(environment)->config_folder == "/x/agent-utilities");
  CHECK(locate_folders(environment)->state_folder == "/h/.local/state/graph-os");
  environment["AGENT_UTILITIES_CONFIG_DIR"] = "~/mine";
  CHECK(locate_folders(environment)->config_folder == "/h/mine");
}

TEST_CASE("a flag beats the environment, which beats the file") {
  test::scratch_home home;
  home.write("config.json", R"({"MCP_PORT": 1, "MCP_CHILD_TIMEOUT": 1, "MCP_CHILD_ROOTS": true})");
  home.environment["MCP_PORT"] = "";
  CHECK(home.load()->mcp_port == 1);
  home.environment["MCP_PORT"] = "2";
  home.environment["MCP_CHILD_TIMEOUT"] = "2";
  CHECK(home.load()->mcp_port == 2);
  CHECK(home.load()->mcp_child == string_map{{"ROOTS", "true"}, {"TIMEOUT", "2"}});
  CHECK(load_settings(home.environment, {{"MCP_PORT", "3"}})->mcp_port == 3);
}

TEST_CASE("values read the same however they are typed") {
  test::scratch_home home;
  auto file = home.write("config.json", R"({
    "deployment_profile": " Single_Node_Prod ", "MCP_TLS_TERMINATED": "True", "RESULT_TTL": "0.5",
    "RESULT_INLINE_BYTES": "64 KiB", "RATE_LIMIT_PER_SECOND": 1e3, "MCP_ALWAYS_LOAD": "a, b",
    "MCP_ALLOWED_HOSTS": "[\"c\"]", "MCP_CONFIG": "fleet.json", "WORKSPACE_ROOT": null,
    "AUTH_SCOPE_MAP": {"staff": "kg:write file"}, "OPENAI_BASE": 1})");
  auto values = home.load().value();
  CHECK(values.deployment_profile == profile::single_node_prod);
  CHECK(values.mcp_tls_terminated);
  CHECK(values.result_ttl == 500ms);
  CHECK(values.result_inline_bytes == 65536);
  CHECK(values.rate_limit_per_second == 1000);
  CHECK(values.mcp_always_load == std::vector<std::string>{"a", "b"});
  CHECK(values.mcp_allowed_hosts == std::vector<std::string>{"c"});
  CHECK(values.mcp_config == file.parent_path() / "fleet.json");
  CHECK(values.workspace_root.empty());
  CHECK(values.auth_scope_map.at("staff") == scope_set{scope::write, scope::file});
  CHECK_THAT(values.warnings.at(0), Contains("OPENAI_BASE"));
}

TEST_CASE("a wrong setting is named, and its value is not repeated") {
  auto [text, message] = GENERATE(table<std::string, std::string>({
      {R"({"KG_AUTH_TOKEN_REF": "hunter2"})",
       "KG_AUTH_TOKEN_REF (from the config file) must be a reference"},
      {R"({"KG_IDENTITY_OAUTH2": {"token_url": "https://a", "client_id": "c", "client_secret": "hunter2"}})",
       "\"client_secret\", which must be a reference"},
      {R"({"KG_IDENTITY_OAUTH2": {"token_url": "http://hunter2", "client_id": "c", "client_secret": "env://S"}})",
       "must be an https URL"},
      {R"({"GRAPH_SERVICE_ENDPOINTS": "postgresql://u:hunter2@h/d"})", "must hold no password"},
      {R"({"AUTH_JWT_ISUER": "hunter2"})", "did you mean \"AUTH_JWT_ISSUER\""},
      {R"({"env": {"AUTH_JWT_ISSUER": "hunter2"}})", "settings go at the top level"},
      {R"({"MCP_PORT": 1, "mcp_port": 2})", "twice"},
      {R"({"MCP_PORT": 70000})", "MCP_PORT"},
      {R"({"RATE_LIMIT_PER_SECOND": "1.000"})", "no separators"},
      {R"({"RATE_LIMIT_PER_SECOND": -1})", "whole number"},
      {R"({"RESULT_TTL": "nan"})", "number of seconds"},
      {R"({"AUTH_SCOPE_MAP": {"a": "wirte"}})", "unknown scope"},
      {R"({"DEPLOYMENT_PROFILE": "prod"})", "one of tiny, single-node-prod, enterprise"},
      {"[]", "one JSON object"},
      {"{\n\"a\" 1}", "config.json: line 2, column 5"},
  }));
  test::scratch_home home;
  home.write("config.json", text);
  CHECK_THAT(error_of(home.load()), Contains(message) && !Contains("hunter2"));
}

TEST_CASE("plain HTTP passes only for a host that is loopback to every parser") {
  for (const auto* url :
       {"https://a.example/x", "http://localhost:1/x", "HTTP://127.9.9.9", "http://[::1]:80"})
    CHECK(check_secure_url(url));
  for (const auto* url :
       {"http://a.example", "http://127.0.0.1.a.example", "http://localhost@a.example",
        "http://localhost:1@a.example", "http://a.example#@localhost",
        "http://a.example\\@localhost", "ftp://localhost", "https://", "localhost"})
    CHECK_FALSE(check_secure_url(url));
}

TEST_CASE("the reference page has every setting as the table declares it") {
  auto page = read_file("docs/configuration.md").value();
  std::string rows;
  for (const auto& [name, type, default_text, help] : describe_settings())
    rows += fmt::format("| `{}` | {} | {} | {} |\n", name, type,
                        default_text.empty() ? "" : fmt::format("`{}`", default_text), help);
  INFO("docs/configuration.md should hold these rows:\n" << rows);
  CHECK(page.contains("---|\n" + rows + "\n"));
}

} // namespace graph_os::config
