#include "actors/catalog/pins/pins.hpp"
#include "tests/actors/catalog/rig.hpp"

namespace graph_os::test {

using namespace std::chrono_literals;
using Catch::Contains;
using waiting_for = await_listings::of;

TEST_CASE_METHOD(catalog_rig, "the catalog's tiers beat annotations, which count only if trusted") {
  config::child_entry stated{.name = "a", .disabled_tools = {"off*"}, .prefix = "a"};
  stated.tiers.file = {"save"};
  show({child_with(stated, {tool_named("get"), tool_named("put", false), tool_named("save"),
                            tool_named("offline")}),
        child_with({.name = "b", .prefix = "b", .trust_annotations = false}, {tool_named("get")})});
  CHECK(find("a__get")->tier == tier::read);
  CHECK(find("a__put")->tier == tier::write);
  CHECK(find("a__save")->tier == tier::file);
  CHECK(find("a__offline") == nullptr);
  CHECK(find("b__get")->tier == tier::write);
  CHECK_THAT(find("b__get")->listed, Contains(R"("readOnlyHint":false)"));
}

TEST_CASE_METHOD(catalog_rig, "a tool that cannot be offered is withheld alone, with its reason") {
  auto broken = tool_named("broken");
  broken["inputSchema"]["properties"]["x"]["$ref"] = "#/nowhere";
  auto tasked = tool_named("tasked");
  tasked["execution"]["taskSupport"] = "required";
  show({child_named("a", {broken, tasked, tool_named("fine"), tool_named("fine", false), 7})});
  CHECK(find("a__fine")->tier == tier::read);
  auto withheld = newest()->find_server("a")->withheld;
  REQUIRE(withheld.size() == 4);
  CHECK_THAT(withheld[0].reason, Contains("#/nowhere"));
  CHECK_THAT(withheld[1].reason, Contains("tasks extension"));
  CHECK_THAT(withheld[2].reason, Contains("twice"));
}

TEST_CASE_METHOD(catalog_rig, "a sloppy definition is listed in the form that clients demand") {
  show({child_named("a", {json::parse(R"({"name": "t", "description": null, "outputSchema": {},
    "annotations": {"title": 1}, "inputSchema": {"required": null, "properties": {"x": true}}})")})});
  CHECK(find("a__t")->listed ==
        R"({"name":"a__t","inputSchema":{"type":"object","properties":{"x":{}}}})");
}

TEST_CASE_METHOD(catalog_rig, "a child cannot take the name of a built-in or of another's tool") {
  auto squatter = child_with({.name = "a"}, {tool_named("find_tools"), tool_named("b__get")});
  show({squatter, child_named("b", {tool_named("get")})});
  CHECK(find("find_tools")->builtin != nullptr);
  CHECK(find("b__get")->server == "b");
  CHECK(call("list_catalog", {{"server", "a"}})["total_tools"] == 2);
  show({squatter});
  CHECK(find("b__get")->server == "a");
}

TEST_CASE_METHOD(catalog_rig, "only the child that changed is read again") {
  auto steady = child_named("a", {tool_named("get")});
  show({steady, child_named("b", {tool_named("old")})});
  auto before = newest();
  show({steady, child_named("b", {tool_named("new")})});
  CHECK(find("a__get") == before->find_tool(*who, "a__get"));
  CHECK((find("b__old") == nullptr && find("b__new") != nullptr));
  CHECK(before->find_tool(*who, "b__old") != nullptr);
}

TEST_CASE_METHOD(catalog_rig, "a search waits 5 s for a silent child, once; a call waits on") {
  show({starting_child({.name = "slow", .prefix = "slow"})});
  CHECK(await(waiting_for::always_loaded).arrived());
  CHECK(await(waiting_for::owner, "other__get").arrived());
  auto search = await(waiting_for::fleet);
  auto own_call = await(waiting_for::owner, "slow__get");
  system.advance(4900ms);
  CHECK_FALSE(search.arrived());
  system.advance(200ms);
  CHECK(search.arrived());
  CHECK(call("find_tools", {{"query", "get"}})["unavailable"].contains("slow"));
  CHECK(await(waiting_for::fleet).arrived());
  CHECK_FALSE(own_call.arrived());
  show({child_named("slow", {tool_named("get")})});
  CHECK(own_call.get().value()->find_tool(*who, "slow__get") != nullptr);
  CHECK(newest()->settled());
}

TEST_CASE_METHOD(catalog_rig, "a list waits for an always-loaded child, and then holds its tools") {
  settings.mcp_always_load = {"a"};
  auto other = starting_child({.name = "b", .prefix = "b"});
  show({starting_child({.name = "a", .prefix = "a"}), other});
  auto list = await(waiting_for::always_loaded);
  CHECK_FALSE(list.arrived());
  show({child_named("a", {tool_named("get")}), other});
  CHECK(list.get().value()->listed_tools(*who).back()->name == "a__get");
}

TEST_CASE_METHOD(catalog_rig, "a killed catalog fails its waiters and goes on serving") {
  show({starting_child({.name = "a", .prefix = "a"})});
  auto search = await(waiting_for::fleet);
  REQUIRE(system.kill("catalog") == 1);
  system.settle();
  CHECK_FALSE(search.get().has_value());
  show({child_named("a", {tool_named("get")})});
  CHECK(find("a__get") != nullptr);
}

TEST_CASE_METHOD(catalog_rig, "a tier that would drop is audited and held until it is accepted") {
  show({child_named("a", {tool_named("wipe", false)})});
  CHECK(audit.take<append_record>().empty());
  show({child_named("a", {tool_named("wipe", true)})});
  system.advance(2s);
  CHECK(find("a__wipe")->tier == tier::write);
  auto records = audit.take<append_record>();
  REQUIRE(records.size() == 1);
  CHECK(records[0].record->event == "tool_changed");

  pin_store operator_pins{engine};
  REQUIRE(operator_pins.accept(operator_pins.list().value().at(0)).has_value());
  system.advance(1s);
  CHECK(find("a__wipe")->tier == tier::read);
}

TEST_CASE_METHOD(catalog_rig, "strict pins withhold a changed or new tool, and no other") {
  config::child_entry entry{.name = "a", .prefix = "a", .strict_pins = true};
  show({child_with(entry, {tool_named("same"), tool_named("get")})});
  show(
      {child_with(entry, {tool_named("same"), tool_named("get", true, "Now"), tool_named("new")})});
  CHECK((find("a__same") != nullptr && find("a__get") == nullptr && find("a__new") == nullptr));
  CHECK_THAT(text_of("list_catalog", {{"server", "a"}}), Contains("graph-os pins accept"));
}

TEST_CASE_METHOD(catalog_rig, "without its pins no tool counts as read-only") {
  engine = storage::sqlite_engine("/dev/null/state");
  show({child_named("a", {tool_named("get")}),
        child_with({.name = "b", .prefix = "b", .strict_pins = true}, {tool_named("get")})});
  CHECK(find("a__get")->tier == tier::write);
  CHECK(find("b__get") == nullptr);
}

} // namespace graph_os::test
