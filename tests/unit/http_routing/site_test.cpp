#include "transports/http/routing/site.hpp"

#include <catch2/catch.hpp>

#include "transports/http/routing/fields.hpp"

using namespace graph_os;
using namespace graph_os::http;

namespace {

site deployed() {
  auto settings = config::default_settings("/nonexistent");
  settings.mcp_tls_terminated = true;
  settings.mcp_allowed_hosts = {"Internal.example", "pinned.example:8443", "*.pods.example"};
  settings.mcp_allowed_origins = {"https://app.example/", "http://dev.example:*"};
  settings.mcp_public_base_url = "https://gateway.example/tools/";
  return site::from(settings).value();
}

} // namespace

TEST_CASE("by default only loopback names are hosts and origins, on any port") {
  auto local = site::from(config::default_settings("/nonexistent")).value();
  for (std::string host : {"localhost", "LOCALHOST:1", "127.0.0.1:9000", "127.8.8.8", "[::1]:9"}) {
    CHECK(local.allows_host(host));
    CHECK(local.allows_origin("http://" + host));
  }
  for (std::string host :
       {"", "evil.example", "localhost.evil.example", "127.0.0.1.evil.example", "localhost:80@evil",
        "evil@localhost", "localhost/", "localhost, evil.example", "localhost:9\"", "0.0.0.0"}) {
    CHECK_FALSE(local.allows_host(host));
    CHECK_FALSE(local.allows_origin("http://" + host));
  }
  CHECK_FALSE(local.allows_origin("null"));
  CHECK(local.base_url("LocalHost:9000") == "http://localhost:9000");
}

TEST_CASE("a listed host holds for every port unless it names one") {
  auto names = deployed();
  for (const auto* host : {"internal.example", "internal.example:1", "pinned.example:8443",
                           "a.pods.example", "gateway.example"})
    CHECK(names.allows_host(host));
  for (const auto* host : {"pinned.example", "pods.example", "evilpods.example", "app.example"})
    CHECK_FALSE(names.allows_host(host));
}

TEST_CASE("a listed origin holds for its scheme and port alone") {
  auto names = deployed();
  CHECK(names.allows_origin("https://app.example"));
  CHECK(names.allows_origin("https://app.example:443"));
  CHECK(names.allows_origin("http://dev.example:5173"));
  CHECK_FALSE(names.allows_origin("http://app.example"));
  CHECK_FALSE(names.allows_origin("https://app.example:444"));
}

TEST_CASE("our own origin is the public URL's or that of the host that was asked") {
  auto names = deployed();
  CHECK(names.is_own_origin("https://gateway.example", "internal.example"));
  CHECK(names.is_own_origin("https://internal.example", "internal.example"));
  CHECK(names.is_own_origin("http://localhost:9000", "localhost:9000"));
  CHECK_FALSE(names.is_own_origin("http://internal.example", "internal.example"));
  CHECK_FALSE(names.is_own_origin("http://localhost:3000", "localhost:9000"));
  CHECK(names.base_url("internal.example") == "https://gateway.example/tools");
  CHECK(names.base_path() == "/tools");
}

TEST_CASE("an entry that is no host or origin is an error that names its setting") {
  auto settings = config::default_settings("/nonexistent");
  settings.mcp_allowed_origins = {"app.example"};
  CHECK_THAT(site::from(settings).error().message, Catch::StartsWith("MCP_ALLOWED_ORIGINS"));
  settings.mcp_allowed_hosts = {"*"};
  CHECK_THAT(site::from(settings).error().message, Catch::StartsWith("MCP_ALLOWED_HOSTS"));
}

TEST_CASE("the closest range of an Accept header decides") {
  CHECK(accepts("", "text/event-stream"));
  CHECK(accepts("*/*", "application/json"));
  CHECK(accepts("text/html , Text/*;q=0.1", "text/event-stream"));
  CHECK_FALSE(accepts("application/json", "text/event-stream"));
  CHECK_FALSE(accepts("*/*, text/event-stream;q=0.0", "text/event-stream"));
}

TEST_CASE("header values are read whatever their case and parameters") {
  CHECK(is_json("Application/JSON; charset=utf-8"));
  CHECK_FALSE(is_json("text/plain; note=application/json"));
  CHECK(bearer_token("bearer  abc") == "abc");
  CHECK(bearer_token("Basic abc").empty());
  CHECK(bearer_token("Bearer").empty());
}
