#pragma once

#include <catch2/catch.hpp>

#include "actors/graph/model/json_text.hpp"
#include "actors/graph/operations/operations.hpp"
#include "actors/graph/store/schema.hpp"
#include "actors/graph/transfer/transfer.hpp"
#include "config/base/crypto.hpp"
#include "tests/support/engine.hpp"

namespace graph_os::test {

/// An empty graph on the engine under test. Answers are JSON text, and problems their explanation.
class scratch_graph {
public:
  scratch_graph() : scratch_graph{on_postgres()} {}

  explicit scratch_graph(bool shared) {
    const auto engine = shared ? common_engine() : storage::sqlite_engine(folder_.path());
    auto store = graph::graph_store("graph_" + random_id(), engine->speaks());
    store.sync_on_commit = false;
    db_ = engine->open(store);
  }

  void within(storage::access mode, const std::function<void(graph::transaction&)>& work) {
    graph::transact(*db_, mode, allowed, work);
  }

  std::string call(graph::operation run, const graph::value& arguments) {
    return outcome(run == graph::run_write ? storage::access::write : storage::access::read,
                   [&](graph::transaction& graph) { return run(graph, arguments); });
  }

  std::string write(std::string_view arguments) {
    return call(graph::run_write, graph::parse_json(arguments));
  }

  /// The rows of a query that reads.
  std::string rows(std::string_view cypher, std::string_view params = "") {
    return part("rows", call(graph::run_query,
                             graph::value(graph::map{{"cypher", cypher}, {"params", params}})));
  }

  /// The changes of a query that writes.
  std::string change(std::string_view cypher, std::string_view params = "") {
    const graph::map arguments{{"action", "cypher"}, {"cypher", cypher}, {"params", params}};
    return part("changes", call(graph::run_write, graph::value(arguments)));
  }

  std::string load(std::string_view text, graph::file_format format) {
    return outcome(storage::access::write, [&](graph::transaction& graph) {
      graph::import_text(graph, text, format, [](size_t) {});
      return graph::to_json(graph::describe(graph.changed()));
    });
  }

  std::string exported(graph::file_format format = graph::file_format::json_lines) {
    std::string text;
    within(storage::access::read, [&](graph::transaction& graph) {
      graph::export_text(graph, format, [&](std::string_view piece) { text += piece; });
    });
    return text;
  }

  static std::string part(std::string_view key, const std::string& answer) {
    return answer.starts_with('{') ? graph::to_json(graph::parse_json(answer)[key]) : answer;
  }

  graph::limits allowed{.time = std::chrono::minutes{1}};

private:
  static storage::engine_ptr common_engine() {
    static const scratch_folder name;
    static const auto engine = engine_in(name, true);
    return engine;
  }

  std::string outcome(storage::access mode,
                      const std::function<std::string(graph::transaction&)>& work) {
    try {
      std::string answer;
      within(mode, [&](graph::transaction& graph) { answer = work(graph); });
      return answer;
    } catch (const graph::problem& cause) {
      return graph::explain(cause);
    }
  }

  scratch_folder folder_;
  std::unique_ptr<storage::connection> db_;
};

} // namespace graph_os::test
