#include "actors/results/results.hpp"

#include <catch2/catch.hpp>

#include "tests/support/actors.hpp"
#include "tests/support/callers.hpp"
#include "tests/support/files.hpp"

using namespace graph_os;
using namespace std::chrono_literals;

namespace {

struct result_store {
  test::received<paged_result> offer() {
    test::received<paged_result> paged;
    actor.send(page_result{alice, page_result::of::tool_call,
                           mcp::text_result(std::string(100'000, 'x')), paged.reply()});
    system.settle();
    return paged;
  }

  int64_t stored_pages() const {
    auto db = engine->open({"results", {""}});
    auto row = db->query("SELECT count(*) FROM result_pages");
    row->next();
    return row->integer(0);
  }

  test::scratch_folder folder;
  config::settings values = config::default_settings(folder.path());
  storage::engine_ptr engine = storage::sqlite_engine(folder.path());
  runtime system{0};
  results_actor actor = start_results(system, values, engine);
  caller_ptr alice = test::caller_named("alice");
};

} // namespace

TEST_CASE_METHOD(result_store, "each result is deleted when it expires, with nobody asking") {
  offer();
  auto one_result = stored_pages();
  system.advance(1h);
  offer();
  system.advance(values.result_ttl - 1h - 1s);
  CHECK(stored_pages() == 2 * one_result);
  system.advance(1s);
  CHECK(stored_pages() == one_result);
  system.advance(1h);
  CHECK(stored_pages() == 0);
}

TEST_CASE_METHOD(result_store,
                 "a results actor killed mid-request leaves an error and serves again") {
  auto id = offer().get().value().result_id;
  CHECK(system.kill("results") == values.actor_storage_pool);
  CHECK_FALSE(offer().get());
  test::received<mcp::outcome> page;
  result_tools(actor).at(0).handler(
      {.caller = alice, .arguments = {{"result_id", id}, {"page", 2.0}}, .reply = page.reply()});
  system.settle();
  CHECK_THAT(std::string{std::get<mcp::result>(page.get().value()).object.text()},
             Catch::Contains("Page 2 of 4"));
}
