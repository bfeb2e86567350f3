#include "actors/audit/findings/findings.hpp"

#include "tests/support/callers.hpp"
#include "tests/support/files.hpp"
#include "tests/support/journal.hpp"

using namespace graph_os;
using namespace std::chrono_literals;

namespace {

struct busy_day {
  void add(size_t times, const audit_record& record, duration gap = 1s) {
    while (times-- > 0)
      test::write_record(journal, record, now += gap);
  }

  std::vector<audit::finding> found(timestamp since = test::noon) const {
    return audit::find_findings(audit::folder_log{folder.path()}, {since}).value().found;
  }

  test::scratch_folder folder;
  audit::writer journal{folder.path(), ""};
  timestamp now = test::noon;
};

audit_record call_by(const char* subject, std::string_view outcome, size_t bytes = 500,
                     tier level = tier::read) {
  return {.caller = test::caller_named(subject),
          .tool = "db__query",
          .server = "db",
          .tier = level,
          .outcome = outcome,
          .arguments = wire::payload{R"({"sql":"private words"})"},
          .result_bytes = bytes};
}

struct canned_model final : config::http_fetcher {
  expected<config::fetch_response> fetch(const config::fetch_request& request) const override {
    asked = request;
    return config::fetch_response{200, {}, answer};
  }
  std::string answer;
  mutable config::fetch_request asked;
};

} // namespace

TEST_CASE_METHOD(busy_day,
                 "steady use, with steady errors and scattered refusals, has no findings") {
  for (int i = 0; i < 100; ++i) {
    add(1, call_by("alice", "ok", 40'000 + i * 100));
    add(1, call_by("alice", "tool_error"));
    add(1, call_by("alice", "denied"), 10s);
  }
  CHECK(found().empty());
}

TEST_CASE_METHOD(busy_day, "ten refusals of one principal in a minute are a burst") {
  add(9, call_by("bob", "denied"));
  add(25, call_by("alice", "denied"));
  add(1, call_by("alice", "denied"), 5min);
  auto all = found();
  REQUIRE(all.size() == 1);
  CHECK(all[0].kind == "refusal_burst");
  CHECK(all[0].subject == "alice");
  CHECK(all[0].count() == 25);
  CHECK(all[0].evidence.size() == 10);
}

TEST_CASE_METHOD(busy_day, "a write tool is a finding only the first time a principal runs it") {
  add(1, call_by("alice", "ok", 1, tier::write));
  auto since = now + 1s;
  add(1, call_by("alice", "ok", 1, tier::write));
  add(1, call_by("carol", "confirmation_required", 1, tier::write));
  add(3, call_by("bob", "ok", 1, tier::write));
  auto all = found(since);
  REQUIRE(all.size() == 1);
  CHECK(all[0].kind == "first_write");
  CHECK(all[0].subject == "bob");
  CHECK(all[0].from == to_rfc3339(now - 2s));
}

TEST_CASE_METHOD(busy_day, "a jump in errors or sizes is found however many calls follow it") {
  add(30, call_by("alice", "ok"));
  add(6, call_by("alice", "timeout"));
  add(1, call_by("alice", "ok", 80'000));
  add(GENERATE(0, 400), call_by("alice", "ok"));
  auto all = found();
  REQUIRE(all.size() == 2);
  CHECK(all[0].kind == "size_jump");
  CHECK(json::parse(all[0].evidence.at(0))["result_bytes"] == 80'000);
  CHECK(all[1].kind == "error_jump");
  CHECK(all[1].outcomes == std::map<std::string, size_t>{{"timeout", 6}});
  CHECK(found(now + 1s).empty());
}

TEST_CASE_METHOD(busy_day, "a changed definition is a finding") {
  add(1, {.event = "tool_changed", .tool = "db__query", .server = "db"});
  auto shown = json::parse(found().at(0).to_json());
  CHECK(shown["kind"] == "definition_change");
  CHECK(shown["evidence"][0]["event"] == "tool_changed");
}

TEST_CASE_METHOD(busy_day, "a model is told no arguments and no names, and its words are marked") {
  add(1, call_by("alice", "ok", 1, tier::write));
  auto one = found().at(0);
  auto values = config::default_settings(folder.path());
  values.findings_llm_url = "https://model.test/v1";
  values.findings_llm_model = "small";
  auto model = std::make_shared<canned_model>();
  model->answer = R"({"choices":[]})";
  CHECK_FALSE(audit::explain(one, values, {values, model}));
  model->answer = R"({"choices":[{"message":{"content":"Probably a new job."}}]})";
  REQUIRE(audit::explain(one, values, {values, model}));
  CHECK(model->asked.url == "https://model.test/v1/chat/completions");
  CHECK_THAT(model->asked.body, Catch::Contains("db__query") && !Catch::Contains("alice") &&
                                    !Catch::Contains("private words"));
  CHECK(json::parse(one.to_json())["model_explanation"] ==
        json{{"model", "small"}, {"text", "Probably a new job."}});
}
