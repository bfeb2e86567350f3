#include "actors/graph/graph.hpp"

namespace graph_os {
namespace {

builtin served_by(const graph_actor& graphs, graph::operation run, builtin tool) {
  const auto mode = tool.tier == tier::write ? storage::access::write : storage::access::read;
  tool.handler = [graphs, run, mode](builtin_call call) {
    graphs.send(graph_request{run, mode, std::move(call)});
  };
  return tool;
}

builtin query_tool() {
  return {.name = "graph_query",
          .description =
              "Read the knowledge graph, your lasting memory, in Cypher. Returns {columns, rows}. "
              "n.id is a node's id. The tool graph_analyze (action: schema) lists labels, "
              "relationship types and property keys.",
          .input_schema = R"({"type": "object", "properties": {
            "cypher": {"type": "string"},
            "params": {"type": ["object", "string"], "description": "Values for $names"}},
            "required": ["cypher"], "additionalProperties": false})",
          .resident = true};
}

builtin search_tool() {
  return {.name = "graph_search",
          .description =
              "Recall from the knowledge graph: ranked full-text search over node ids, labels and "
              "property values.",
          .input_schema = R"({"type": "object", "properties": {
            "query": {"type": "string"},
            "top_k": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 10}},
            "required": ["query"], "additionalProperties": false})",
          .resident = true};
}

builtin write_tool() {
  return {.name = "graph_write",
          .description =
              "Remember in the knowledge graph; each call is one transaction. Actions: "
              "add_node(node_id, node_type, properties) and add_edge(source_id, target_id, "
              "rel_type, properties), which merge into what exists; delete_node(node_id), with its "
              "edges; delete_edge(source_id, target_id, rel_type); bulk_ingest(nodes, edges, "
              "idempotency_key), items as for add_node and add_edge; compare_and_set(node_id, "
              "conditions, updates); cypher(cypher, params).",
          .tier = tier::write,
          .input_schema = R"({"type": "object", "properties": {
            "action": {"type": "string", "enum": ["add_node", "add_edge", "delete_node",
              "delete_edge", "bulk_ingest", "compare_and_set", "cypher"]},
            "node_id": {"type": "string"},
            "node_type": {"type": "string"},
            "properties": {"type": ["object", "string"]},
            "source_id": {"type": "string"},
            "target_id": {"type": "string"},
            "rel_type": {"type": "string"},
            "nodes": {"type": ["array", "string"], "items": {"type": "object"}},
            "edges": {"type": ["array", "string"], "items": {"type": "object"}},
            "idempotency_key": {"type": "string"},
            "conditions": {"type": ["object", "string"]},
            "updates": {"type": ["object", "string"]},
            "cypher": {"type": "string"},
            "params": {"type": ["object", "string"]}},
            "required": ["action"], "additionalProperties": false})",
          .resident = true};
}

builtin analyze_tool() {
  return {.name = "graph_analyze",
          .description =
              "Analyze the knowledge graph. Actions: schema lists labels, relationship types and "
              "property keys; inspect(node_id, top_k) shows a node and its neighbours; "
              "path(source_id, target_id, rel_type, directed) finds a shortest path; "
              "pagerank(rel_type, top_k) ranks the most central nodes; components(rel_type, top_k) "
              "lists the largest connected clusters.",
          .input_schema = R"({"type": "object", "properties": {
            "action": {"type": "string",
              "enum": ["schema", "inspect", "path", "pagerank", "components"]},
            "node_id": {"type": "string"},
            "source_id": {"type": "string"},
            "target_id": {"type": "string"},
            "rel_type": {"type": "string", "description": "Follow only this type"},
            "directed": {"type": "boolean", "description": "Follow relationships only forwards"},
            "top_k": {"type": "integer", "minimum": 1, "maximum": 1000}},
            "required": ["action"], "additionalProperties": false})"};
}

} // namespace

builtin_list graph_tools(const graph_actor& graphs) {
  return {served_by(graphs, graph::run_query, query_tool()),
          served_by(graphs, graph::run_search, search_tool()),
          served_by(graphs, graph::run_write, write_tool()),
          served_by(graphs, graph::run_analyze, analyze_tool())};
}

} // namespace graph_os
