#include "actors/graph/model/json_text.hpp"
#include "actors/graph/operations/operations.hpp"
#include "actors/graph/store/schema.hpp"
#include "actors/protocol/wire.hpp"
#include "config/base/text.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/files.hpp"

namespace graph_os::fuzz {
namespace {

constexpr std::string_view small_graph = R"(CREATE
  (a:A:Person {id: 'a', name: 'Ann', num: 1, list: [1, 2], map: {k: 'v'}}),
  (b:B:Person {id: 'b', name: 'bob', num: 1.0, flag: true}),
  (c:A {id: 'c', name: '', num: -2.5, list: []}), (d {id: 'd', name: 7, num: '1'}),
  (a)-[:KNOWS {num: 1}]->(b), (b)-[:KNOWS {num: 2}]->(c), (c)-[:T]->(a), (c)-[:T]->(c),
  (a)-[:T {name: 'x'}]->(d), (d)-[:KNOWS]->(b))";

constexpr std::string_view query_parameters =
    R"({"n": 2, "s": "a", "list": [1, "b", null], "map": {"id": "e", "num": 3}})";

graph::value query_arguments(std::string_view text) {
  return graph::value(graph::map{{"cypher", text}, {"params", query_parameters}});
}

class unchanging_graph {
public:
  unchanging_graph() {
    auto store = graph::graph_store("graph", storage::dialect::sqlite);
    store.sync_on_commit = false;
    db_ = storage::sqlite_engine(folder_.path())->open(store);
    graph::transact(*db_, storage::access::write, {}, [](graph::transaction& graph) {
      graph::run_query(graph, query_arguments(small_graph));
    });
  }

  /// The answer, or "" for a refusal. All changes are rolled back.
  std::string run(std::string_view text, storage::access mode) {
    // Steps are counted in place of time, so that an input always takes the same course.
    size_t steps = 0;
    const graph::budget within{{.time = std::chrono::hours{24},
                                .memory = 1 << 20,
                                .cancelled = [&] { return ++steps > 5000; }}};
    try {
      graph::transaction graph{*db_, mode};
      auto answer = graph::run_query(graph, query_arguments(text));
      require(graph.can_write() || graph::describe(graph.changed()).as_map().empty(),
              "a read changes nothing");
      return answer;
    } catch (const graph::problem& cause) {
      require(graph::is_utf8(graph::explain(cause)), "a refusal is UTF-8");
    } catch (const storage::failure& cause) {
      if (cause.why != storage::failure::cause::interrupted)
        throw;
    }
    return "";
  }

private:
  test::scratch_folder folder_;
  std::unique_ptr<storage::connection> db_;
};

/// The planner may use indexes for the first query, and must look at every row for the second. A
/// text that breaks out of its brackets does not parse in both.
void check_plan(unchanging_graph& graph, std::string_view condition) {
  auto rows = [&](std::string_view filter) {
    return graph.run(
        fmt::format("MATCH (a)-[r]->(b) {} RETURN id(a) AS x, id(b) AS y ORDER BY x, y", filter),
        storage::access::read);
  };
  auto planned = rows(fmt::format("WHERE ({}\n)", condition));
  if (planned.empty())
    return;
  auto scanned = rows(fmt::format("WITH a, r, b, [0, {}\n][1] AS keep WHERE keep", condition));
  auto words = lower(condition);
  require(scanned.empty() || planned == scanned || words.contains("rand") ||
              words.contains("timestamp"),
          "a plan does not change the rows");
}

} // namespace

void cypher(std::string_view input) {
  static unchanging_graph graph;
  // A query arrives in a JSON string.
  if (!graph::is_utf8(input))
    return;
  if (input.starts_with('?'))
    return check_plan(graph, input.substr(1));
  auto mode = input.size() % 4 == 0 ? storage::access::read : storage::access::write;
  if (auto answer = graph.run(input, mode); !answer.empty()) {
    auto fault = wire::check(answer, wire::duplicate_keys::refuse);
    require(!fault || !fault->syntax, "an answer is JSON");
  }
}

} // namespace graph_os::fuzz
