#include <catch2/catch.hpp>

#include "actors/graph/graph.hpp"
#include "tests/support/actors.hpp"
#include "tests/support/files.hpp"

using Catch::Contains;
using namespace graph_os;
using namespace std::chrono_literals;

namespace {

struct served_graph {
  test::received<mcp::outcome> send(graph::operation run, std::string arguments,
                                    bool abandoned = false) {
    test::received<mcp::outcome> outcome;
    graphs.send(
        graph_request{run,
                      run == graph::run_write ? storage::access::write : storage::access::read,
                      {.caller = std::make_shared<caller>(caller{.who = {"issuer", "alice"}}),
                       .written = wire::payload{std::move(arguments)},
                       .abandoned = std::make_shared<std::atomic<bool>>(abandoned),
                       .reply = outcome.reply()}});
    return outcome;
  }

  std::string count_nodes() {
    auto outcome = send(graph::run_query, R"json({"cypher": "MATCH (n) RETURN count(n)"})json");
    system.settle();
    return std::string{std::get<mcp::result>(outcome.get().value()).object.text()};
  }

  size_t files_ending_in(std::string_view ending) const {
    const std::filesystem::directory_iterator files{folder.path()};
    return std::count_if(begin(files), end(files),
                         [&](const auto& file) { return file.path().string().ends_with(ending); });
  }

  test::scratch_folder folder;
  runtime system{0};
  graph_actor graphs = start_graph(system, config::default_settings(folder.path()),
                                   storage::sqlite_engine(folder.path()));
  std::string create = R"json({"action": "cypher", "cypher": "CREATE ()"})json";
};

} // namespace

TEST_CASE_METHOD(served_graph, "a graph is opened on first use and closed when idle") {
  system.settle();
  CHECK(files_ending_in(".db") == 0);
  CHECK_THAT(count_nodes(), Contains("[[0]]"));
  CHECK(files_ending_in("-wal") == 1);
  system.advance(2min);
  CHECK(files_ending_in("-wal") == 0);
}

TEST_CASE_METHOD(served_graph, "writes sent together all run, but for one that was given up") {
  for (int i = 0; i < 5; ++i)
    send(graph::run_write, create, i == 2);
  system.settle();
  CHECK_THAT(count_nodes(), Contains("[[4]]"));
}

TEST_CASE_METHOD(served_graph, "the graph outlives its actor") {
  send(graph::run_write, create);
  system.settle();
  REQUIRE(system.kill("graph") == 1);
  system.settle();
  CHECK_THAT(count_nodes(), Contains("[[1]]"));
}

TEST_CASE_METHOD(served_graph, "a store that cannot be opened is an error of that call") {
  graphs = start_graph(system, config::default_settings(folder.path()),
                       storage::sqlite_engine("/dev/null/state"));
  auto outcome = send(graph::run_write, create);
  system.settle();
  CHECK(std::get<mcp::refusal>(outcome.get().value()).code == mcp::refusal_code::unavailable);
}
