#include <array>

#include "actors/graph/model/json_text.hpp"
#include "actors/graph/operations/arguments.hpp"
#include "actors/graph/operations/operations.hpp"
#include "actors/graph/transfer/loader.hpp"
#include "config/base/crypto.hpp"

namespace graph_os::graph {
namespace {

std::string answer_with(transaction& graph, map fields) {
  fields["changes"] = describe(graph.changed());
  return to_json(value(std::move(fields)));
}

std::string add_node(transaction& graph, const value& arguments) {
  node given{
      required_text(arguments, "node_id"), {}, to_object(arguments["properties"], "properties")};
  if (!is_blank(arguments["node_type"]))
    given.labels = {required_text(arguments, "node_type")};
  loader{graph, loader::repeats::update, {}}.put(given);
  return answer_with(graph,
                     {{"node_id", given.id}, {"created", graph.changed().nodes_created > 0}});
}

std::string add_edge(transaction& graph, const value& arguments) {
  const edge_record given{
      required_text(arguments, "source_id"), required_text(arguments, "rel_type"),
      required_text(arguments, "target_id"), to_object(arguments["properties"], "properties")};
  graph.require(given.source);
  graph.require(given.target);
  loader{graph, loader::repeats::update, {}}.put(given);
  return answer_with(graph, {{"created", graph.changed().relationships_created > 0}});
}

std::string delete_node(transaction& graph, const value& arguments) {
  const auto key = graph.find(required_text(arguments, "node_id"));
  if (key) {
    graph.detach(*key);
    graph.remove(*key);
  }
  return answer_with(graph, {{"deleted", key.has_value()}});
}

std::string delete_edge(transaction& graph, const value& arguments) {
  const auto source = graph.find(required_text(arguments, "source_id"));
  const auto target = graph.find(required_text(arguments, "target_id"));
  const std::string& type = required_text(arguments, "rel_type");
  if (source && target)
    graph.detach(*source, {direction::outgoing, {&type, 1}, target});
  return answer_with(graph, {{"deleted", graph.changed().relationships_deleted > 0}});
}

std::string compare_and_set(transaction& graph, const value& arguments) {
  const node_key key = graph.require(required_text(arguments, "node_id"));
  const value conditions = to_object(arguments["conditions"], "conditions");
  const value updates = to_object(arguments["updates"], "updates");
  if (is_blank(conditions) || is_blank(updates))
    invalid("compare_and_set needs conditions and updates; add_node sets without a condition");
  const auto before = graph.read(key);
  const bool met = std::all_of(
      conditions.as_map().begin(), conditions.as_map().end(),
      [&](auto& entry) { return order(before->property(entry.first), entry.second) == 0; });
  if (met)
    graph.update(key, before->labels, merged(before->properties, updates.as_map()));
  return answer_with(graph, {{"updated", met}, {"properties", graph.read(key)->properties}});
}

list records_in(const value& arguments, std::string_view name) {
  const value& given = arguments[name];
  if (is_blank(given))
    return {};
  return (given.is(kind::string) ? parse_json(given.as_string()) : given).as_list();
}

std::string bulk_ingest(transaction& graph, const value& arguments) {
  const list nodes = records_in(arguments, "nodes");
  const list edges = records_in(arguments, "edges");
  const auto ingest = [&] {
    loader into{graph, loader::repeats::update, [&](size_t row) {
                  return row < nodes.size() ? fmt::format("nodes[{}]", row)
                                            : fmt::format("edges[{}]", row - nodes.size());
                }};
    for (size_t i = 0; i < nodes.size(); ++i)
      into.at_row(i, [&] { into.put(to_node(nodes[i].as_map())); });
    for (size_t i = 0; i < edges.size(); ++i)
      into.at_row(nodes.size() + i, [&] { into.put(to_edge(edges[i].as_map())); });
    into.finish();
    return answer_with(graph, {{"nodes", nodes.size()}, {"edges", edges.size()}});
  };
  if (is_blank(arguments["idempotency_key"]))
    return ingest();
  bool replayed = true;
  const std::string digest = sha256_hex(to_json(value(list{value(nodes), value(edges)})));
  map answer = parse_json(graph.once(required_text(arguments, "idempotency_key"), digest, [&] {
                 replayed = false;
                 return ingest();
               })).as_map();
  answer["replayed"] = replayed;
  return to_json(value(std::move(answer)));
}

constexpr std::array<action, 7> write_actions{{
    {"add_node", "node_id node_type properties", add_node},
    {"add_edge", "source_id target_id rel_type properties", add_edge},
    {"delete_node", "node_id", delete_node},
    {"delete_edge", "source_id target_id rel_type", delete_edge},
    {"bulk_ingest", "nodes edges idempotency_key", bulk_ingest},
    {"compare_and_set", "node_id conditions updates", compare_and_set},
    {"cypher", "cypher params", run_query},
}};

} // namespace

std::string run_write(transaction& graph, const value& arguments) {
  return chosen_action(write_actions, arguments).run(graph, arguments);
}

} // namespace graph_os::graph
