#include "actors/graph/operations/operations.hpp"

#include <cmath>

#include "actors/graph/functions/operators.hpp"
#include "actors/graph/model/json_text.hpp"
#include "actors/graph/operations/arguments.hpp"
#include "actors/graph/query/execute.hpp"
#include "actors/graph/transfer/loader.hpp"

namespace graph_os::graph {
namespace {

constexpr size_t max_top_k = 1000;

map describe_node(transaction& graph, node_key key) {
  const auto found = graph.read(key);
  return {{"id", found->id}, {"labels", strings(found->labels)}, {"properties", found->properties}};
}

map describe_edge(transaction& graph, const edge& link) {
  return {{"type", link.type},
          {"source", graph.read(link.source)->id},
          {"target", graph.read(link.target)->id},
          {"properties", graph.properties_of(link)}};
}

value stand_in(transaction& graph, const value& item) {
  budget::check_time();
  if (item.is(kind::real))
    return spell(item.as_number());
  if (item.is(kind::path))
    return value(map{{"nodes", nodes_of(item)}, {"relationships", relationships_of(item)}});
  if (item.is(kind::node) ? graph.removed(item.as_node()) : graph.removed(item.as_edge()))
    return value(map{{"deleted", true}});
  return value(item.is(kind::node) ? describe_node(graph, item.as_node())
                                   : describe_edge(graph, item.as_edge()));
}

} // namespace

std::string render(transaction& graph, const value& item) {
  std::string out;
  append_json(out, item, [&](const value& inner) { return stand_in(graph, inner); });
  return out;
}

value describe(const changes& changed) {
  map counts{{"nodes_created", changed.nodes_created},
             {"nodes_deleted", changed.nodes_deleted},
             {"relationships_created", changed.relationships_created},
             {"relationships_deleted", changed.relationships_deleted},
             {"properties_set", changed.properties_set},
             {"labels_added", changed.labels_added},
             {"labels_removed", changed.labels_removed}};
  std::erase_if(counts, [](const auto& entry) { return entry.second.as_integer() == 0; });
  return value(std::move(counts));
}

std::string run_query(transaction& graph, const value& arguments) {
  const value parameters = to_object(arguments["params"], "params");
  std::string rows;
  charge memory;
  const auto columns =
      execute(graph, required_text(arguments, "cypher"), parameters.as_map(), [&](const list& row) {
        const std::string text = render(graph, value(row));
        // The answer holds the rows twice, as structured content and as text, and is copied once.
        memory.add(4 * text.size());
        rows.append(rows.empty() ? "" : ",").append(text);
      });
  const std::string changed =
      graph.can_write() ? ",\"changes\":" + to_json(describe(graph.changed())) : "";
  return fmt::format(R"({{"columns":{},"rows":[{}]{}}})", to_json(strings(columns)), rows, changed);
}

std::string run_search(transaction& graph, const value& arguments) {
  const auto hits = graph.search(required_text(arguments, "query"),
                                 count_argument(arguments, "top_k", 10, max_top_k));
  list results;
  for (const search_hit& hit : hits) {
    const auto found = graph.read(hit.node);
    map result = summary_of(*found);
    // BM25 has no scale that means anything to a reader, so the best hit scores 1.
    result["score"] = std::max(1.0, std::round(hit.score / hits[0].score * 1e4)) / 1e4;
    result["properties"] = found->properties;
    results.emplace_back(std::move(result));
  }
  return to_json(value(map{{"results", value(std::move(results))}}));
}

void transact(storage::connection& db, storage::access mode, const limits& allowed,
              const std::function<void(transaction&)>& work) {
  const budget within{allowed};
  try {
    transaction graph{db, mode};
    work(graph);
    graph.commit();
  } catch (const storage::failure& cause) {
    if (cause.why == storage::failure::cause::interrupted)
      budget::check_time();
    refuse(cause.why == storage::failure::cause::busy ? fault::busy : fault::unavailable, "Storage",
           "{}", cause.what());
  }
}

std::string explain(const problem& cause) {
  return fmt::format("{} ({}): {}", to_string(cause.kind), cause.detail, cause.what());
}

} // namespace graph_os::graph
