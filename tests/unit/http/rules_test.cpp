#include <catch2/catch.hpp>
#include <random>

#include "config/base/json.hpp"
#include "transports/http/envelope.hpp"
#include "transports/http/openapi.hpp"
#include "transports/http/session_table.hpp"

using namespace graph_os;
using namespace graph_os::http;

namespace {

rpc::message request_for(std::string_view method, std::string_view params) {
  return rpc::parse(rpc::request("1", method, params), wire::duplicate_keys::refuse).value();
}

rpc::message modern_call(std::string_view name, std::string_view version = "2026-07-28") {
  auto meta = wire::writer{}.text(mcp::meta::protocol_version, version).finish();
  return request_for("tools/call", wire::writer{}.text("name", name).raw("_meta", meta).finish());
}

int code_for(const rpc::message& message, const mcp_headers& headers) {
  auto to = destination_of(message, headers);
  return to ? 0 : to.error().code();
}

} // namespace

TEST_CASE("the headers of a sessionless request must repeat its body") {
  auto call = modern_call("echo");
  CHECK(code_for(call, {"2026-07-28", "", "tools/call", "echo"}) == 0);
  for (const mcp_headers& wrong : {mcp_headers{"", "", "tools/call", "echo"},
                                   {"2025-11-25", "a-session", "tools/call", "echo"},
                                   {"2026-07-28", "", "", "echo"},
                                   {"2026-07-28", "", "Tools/Call", "echo"},
                                   {"2026-07-28", "", "tools/call", ""},
                                   {"2026-07-28", "", "tools/call", "echo, other"}})
    CHECK(code_for(call, wrong) == rpc::header_mismatch);
  CHECK(code_for(modern_call("é"), {"2026-07-28", "", "tools/call", "=?base64?w6k=?="}) == 0);
  CHECK(code_for(modern_call("é"), {"2026-07-28", "", "tools/call", "é"}) == rpc::header_mismatch);
}

TEST_CASE("a version that is not ours goes to the actor that lists ours") {
  CHECK(destination_of(modern_call("echo", "1900-01-01"), {"1900-01-01"}).value() ==
        destination::sessionless);
}

TEST_CASE("a request of the older era needs initialize or a session") {
  auto ping = request_for("ping", "");
  CHECK(destination_of(request_for("initialize", "{}"), {}).value() == destination::new_session);
  CHECK(destination_of(ping, {"", "id"}).value() == destination::session);
  CHECK(code_for(ping, {}) == rpc::invalid_request);
  CHECK(code_for(ping, {"1900-01-01", "id"}) == rpc::invalid_request);
}

TEST_CASE("invalid params are a 400 only when the request lacks its _meta") {
  CHECK(status_for(rpc::invalid_params, false) == 400);
  CHECK(status_for(rpc::invalid_params, true) == 200);
  CHECK(status_for(rpc::method_not_found, true) == 404);
  CHECK(status_for(rpc::missing_capability, true) == 400);
}

TEST_CASE("one bad message refuses its whole batch") {
  auto ping = rpc::request("1", "ping", "");
  CHECK(read_posted("[" + ping + "," + ping + "]").value().messages.size() == 2);
  CHECK_FALSE(read_posted("[" + ping + ",7]"));
  CHECK_FALSE(read_posted("[]"));
}

TEST_CASE("a session is there for its owner alone") {
  session_table<int> table{10};
  principal alice{"issuer", "alice"};
  table.add("a", alice, 7);
  CHECK(*table.find("a", alice) == 7);
  CHECK(table.find("a", {"issuer", "bob"}) == nullptr);
  CHECK(table.find("a", {"other issuer", "alice"}) == nullptr);
}

TEST_CASE("whatever one principal opens and closes, another finds room") {
  std::mt19937 random{1};
  session_table<int> table{64};
  principal greedy{"issuer", "greedy"};
  std::vector<std::string> held;
  size_t most_held = 0;
  for (int step = 0; step < 2000; ++step) {
    if (random() % 4 == 0 && !held.empty()) {
      REQUIRE(table.take(held.back()));
      held.pop_back();
    } else if (table.is_full(greedy) == table_full::no) {
      table.add(held.emplace_back(std::to_string(step)), greedy, step);
    }
    most_held = std::max(most_held, held.size());
    REQUIRE(table.is_full({"issuer", "other"}) == table_full::no);
  }
  CHECK(most_held == 32);
}

TEST_CASE("a schema's references still lead to its own parts in the OpenAPI document") {
  tool_record tool{.name = "t",
                   .listed = R"({"name":"t","inputSchema":{"$defs":{"n":{"type":"integer"}},
    "properties":{"a":{"$ref":"#/$defs/n"},"$ref":{"type":"string"}}}})"};
  std::vector<const tool_record*> tools{&tool};
  auto document = json::parse(openapi_document("http://localhost", tools));
  auto follow = [&](const json& from) {
    return document.at(json::json_pointer{from.at("$ref").get<std::string>().substr(1)});
  };
  auto body = document["paths"]["/api/mcp/tools/t"]["post"]["requestBody"];
  auto schema = follow(body["content"]["application/json"]["schema"]);
  CHECK(follow(schema["properties"]["a"])["type"] == "integer");
}
