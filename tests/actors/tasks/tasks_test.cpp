#include <catch2/catch.hpp>

#include "actors/catalog/catalog.hpp"
#include "actors/results/results.hpp"
#include "actors/tasks/task_store.hpp"
#include "actors/tasks/tasks.hpp"
#include "tests/support/actors.hpp"
#include "tests/support/files.hpp"

using namespace graph_os;
using namespace std::chrono_literals;

namespace {

struct one_session final : session_source {
  session_actor open(std::string_view) override { return only[0]; }
  std::string session_id() override { return "id"; }
  const session_actor& stateless(const rpc::message&) override { return only[0]; }
  const std::vector<session_actor>& pool() const override { return only; }

  test::probe<session_actor> session;
  std::vector<session_actor> only{session.address()};
};

/// A task of two writes, whose first is in flight.
struct task_bench {
  task_bench() {
    published<task_services> services{nullptr};
    tools = task_tools(system, settings, start_tasks(system, settings, engine, services));
    builtin change{.name = "change", .tier = tier::write, .input_schema = R"({"type":"object"})"};
    auto catalog =
        start_catalog(system, settings, {change},
                      published<fleet_state>{std::make_shared<fleet_state>()}, engine, {});
    snapshot = catalog.snapshots.get();
    services.set(std::make_shared<task_services>(task_services{
        sessions, catalog.snapshots, {}, start_results(system, settings, engine), true}));
    id = call(
        "submit_task",
        json::parse(R"({"title":"T","stages":[{"name":"s","tool":"change","for_each":[1,2]}]})"));
    in_flight = sessions->session.take<run_stage>();
  }

  json call(std::string_view name, const json& arguments) {
    test::received<mcp::outcome> ending;
    audit_record record{.approved_by = "ann"};
    std::ranges::find(tools, name, &builtin::name)
        ->handler({ann, arguments, wire::payload{arguments.dump()}, snapshot, nullptr, nullptr,
                   ending.reply(), &record});
    system.advance(2s);
    return json::parse(
        std::get<mcp::result>(ending.get().value()).object.text())["structuredContent"];
  }

  test::scratch_folder folder;
  config::settings settings = config::default_settings(folder.path());
  runtime system{0};
  storage::engine_ptr engine = storage::sqlite_engine(folder.path());
  std::shared_ptr<one_session> sessions = std::make_shared<one_session>();
  caller_ptr ann =
      std::make_shared<caller>(caller{.who = {"issuer", "ann"}, .scopes = {scope::write}});
  builtin_list tools;
  snapshot_ptr snapshot;
  json id;
  std::vector<run_stage> in_flight;
};

} // namespace

TEST_CASE_METHOD(
    task_bench, "killed during a write, a task waits for a person and then makes each write once") {
  REQUIRE(in_flight.size() == 1);
  CHECK(system.kill(GENERATE("task", "tasks")) == 1);
  system.advance(5s);
  in_flight[0].reply.deliver(stage_report{mcp::text_result("too late")});
  system.advance(5s);
  CHECK(call("get_task", id)["waiting_for"] == "unknown_write");
  CHECK(sessions->session.take<run_stage>().empty());

  call("resume_task", {{"task_id", id["task_id"]}, {"unknown_write", "skip"}});
  auto second = sessions->session.take<run_stage>();
  REQUIRE(second.size() == 1);
  second[0].reply.deliver(stage_report{mcp::text_result("done")});
  system.settle();
  CHECK(call("get_task", id)["status"] == "completed");
}

TEST_CASE_METHOD(task_bench,
                 "a write that was turned away is sent again only by the task's runner") {
  const mcp::refusal busy{mcp::refusal_code::busy, "Not now."};
  in_flight.at(0).reply.deliver(stage_report{busy});
  system.advance(2s);
  auto again = sessions->session.take<run_stage>();
  REQUIRE(again.size() == 1);

  engine->open(tasks::task_store::schema())->execute("UPDATE tasks SET runner = 'another'");
  const auto alive = engine->try_hold("another");
  again[0].reply.deliver(stage_report{busy});
  system.advance(5s);
  CHECK(sessions->session.take<run_stage>().empty());
}
