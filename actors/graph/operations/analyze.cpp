#include <array>
#include <numeric>
#include <set>

#include "actors/graph/model/json_text.hpp"
#include "actors/graph/operations/algorithms.hpp"
#include "actors/graph/operations/arguments.hpp"
#include "actors/graph/operations/operations.hpp"
#include "actors/graph/query/execute.hpp"

namespace graph_os::graph {
namespace {

constexpr size_t max_listed = 1000;
constexpr size_t schema_sample = 1000;
constexpr size_t ids_per_component = 20;

using names = std::set<std::string>;

value sorted_list(const names& all) {
  return value(list(all.begin(), all.end()));
}

void add_keys(names& keys, const value& properties) {
  for (const auto& entry : properties.as_map())
    keys.insert(entry.first);
}

names sampled_keys(transaction& graph, const node_range& range) {
  names keys;
  size_t seen = 0;
  graph.scan(range, [&](node_key key) {
    add_keys(keys, graph.read(key)->properties);
    return ++seen < schema_sample;
  });
  return keys;
}

map describe_type(transaction& graph, const std::string& type, names& all_keys) {
  names keys;
  names from;
  names to;
  size_t seen = 0;
  graph.scan_edges(type, [&](const edge& link) {
    add_keys(keys, graph.properties_of(link));
    const auto source = graph.read(link.source);
    const auto target = graph.read(link.target);
    from.insert(source->labels.begin(), source->labels.end());
    to.insert(target->labels.begin(), target->labels.end());
    return ++seen < schema_sample;
  });
  all_keys.insert(keys.begin(), keys.end());
  return {{"type", type},
          {"from", sorted_list(from)},
          {"to", sorted_list(to)},
          {"property_keys", sorted_list(keys)}};
}

std::string schema(transaction& graph, const value&) {
  const auto node_keys = graph.property_keys();
  names all_keys(node_keys.begin(), node_keys.end());
  list labels;
  for (const auto& [label, count] : graph.label_counts())
    labels.emplace_back(
        map{{"label", label},
            {"count", count},
            {"property_keys", sorted_list(sampled_keys(graph, {node_range::by::label, label}))}});
  list types;
  int64_t edges = 0;
  for (const auto& [type, count] : graph.type_counts()) {
    map entry = describe_type(graph, type, all_keys);
    entry["count"] = count;
    edges += count;
    types.emplace_back(std::move(entry));
  }
  return to_json(value(map{{"node_count", graph.node_count()},
                           {"relationship_count", edges},
                           {"labels", value(std::move(labels))},
                           {"relationship_types", value(std::move(types))},
                           {"property_keys", sorted_list(all_keys)}}));
}

std::string inspect(transaction& graph, const value& arguments) {
  const node_key key = graph.require(required_text(arguments, "node_id"));
  const size_t most = count_argument(arguments, "top_k", 50, max_listed);
  map result{{"node", key}};
  for (const direction way : {direction::outgoing, direction::incoming}) {
    list listed;
    size_t degree = 0;
    graph.expand(key, {way}, [&](const edge& link) {
      if (++degree <= most)
        listed.emplace_back(link);
      return true;
    });
    const bool out = way == direction::outgoing;
    result[out ? "outgoing" : "incoming"] = value(std::move(listed));
    result[out ? "out_degree" : "in_degree"] = degree;
  }
  return render(graph, value(std::move(result)));
}

std::string shortest_path(transaction& graph, const value& arguments) {
  const map parameters{{"source", required_text(arguments, "source_id")},
                       {"target", required_text(arguments, "target_id")},
                       {"type", is_blank(arguments["rel_type"]) ? value{} : arguments["rel_type"]}};
  for (const char* end : {"source", "target"})
    graph.require(parameters.at(end).as_string());
  const std::string cypher = fmt::format(
      "MATCH p = shortestPath((a)-[links*0..]-{}(b)) WHERE id(a) = $source AND id(b) = $target"
      " AND all(r IN links WHERE $type IS NULL OR type(r) = $type)"
      " RETURN {{found: true, length: length(p), nodes: nodes(p), relationships: links}}",
      arguments["directed"].is_true() ? ">" : "");
  value result(map{{"found", false}});
  execute(graph, cypher, parameters, [&](const list& row) { result = row[0]; });
  return render(graph, result);
}

/// The graph's shape in memory, with its nodes numbered from 0.
struct skeleton {
  skeleton(transaction& graph, const value& type) {
    // Room for what the algorithms keep for each node, and for vectors that double.
    constexpr size_t node_bytes = 48;
    graph.scan({}, [&](node_key key) {
      memory.add(node_bytes);
      keys.push_back(key);
      return true;
    });
    const auto number = [&](node_key key) {
      return static_cast<uint32_t>(std::lower_bound(keys.begin(), keys.end(), key) - keys.begin());
    };
    const auto wanted =
        is_blank(type) ? std::nullopt : std::optional<std::string_view>{type.as_string()};
    graph.scan_edges(wanted, [&](const edge& link) {
      memory.add(2 * sizeof(arc));
      arcs.emplace_back(number(link.source), number(link.target));
      return true;
    });
  }

  std::vector<node_key> keys;
  std::vector<arc> arcs;
  charge memory;
};

/// The positions of the highest scores above zero, highest first.
std::vector<uint32_t> highest(const std::vector<double>& scores, const value& arguments) {
  std::vector<uint32_t> places(scores.size());
  std::iota(places.begin(), places.end(), 0);
  std::erase_if(places, [&](uint32_t place) { return scores[place] == 0; });
  std::stable_sort(places.begin(), places.end(),
                   [&](uint32_t a, uint32_t b) { return scores[a] > scores[b]; });
  places.resize(std::min(places.size(), count_argument(arguments, "top_k", 10, max_listed)));
  return places;
}

std::string pagerank(transaction& graph, const value& arguments) {
  const skeleton shape{graph, arguments["rel_type"]};
  const std::vector<double> rank = page_rank(shape.keys.size(), shape.arcs);
  list results;
  for (const uint32_t place : highest(rank, arguments)) {
    map result = summary_of(*graph.read(shape.keys[place]));
    result["score"] = rank[place];
    results.emplace_back(std::move(result));
  }
  return to_json(value(map{{"results", value(std::move(results))}}));
}

std::string components(transaction& graph, const value& arguments) {
  const skeleton shape{graph, arguments["rel_type"]};
  const std::vector<uint32_t> roots = weak_components(shape.keys.size(), shape.arcs);
  std::vector<double> sizes(roots.size());
  size_t count = 0;
  for (const uint32_t root : roots)
    count += ++sizes[root] == 1 ? 1 : 0;
  list largest;
  for (const uint32_t root : highest(sizes, arguments)) {
    list ids;
    for (size_t i = root; i < roots.size() && ids.size() < ids_per_component; ++i)
      if (roots[i] == root)
        ids.emplace_back(graph.read(shape.keys[i])->id);
    largest.emplace_back(
        map{{"size", static_cast<size_t>(sizes[root])}, {"node_ids", value(std::move(ids))}});
  }
  return to_json(value(map{{"count", count}, {"components", value(std::move(largest))}}));
}

constexpr std::array<action, 5> analyses{{
    {"schema", "", schema},
    {"inspect", "node_id top_k", inspect},
    {"path", "source_id target_id rel_type directed", shortest_path},
    {"pagerank", "rel_type top_k", pagerank},
    {"components", "rel_type top_k", components},
}};

} // namespace

std::string run_analyze(transaction& graph, const value& arguments) {
  return chosen_action(analyses, arguments).run(graph, arguments);
}

} // namespace graph_os::graph
