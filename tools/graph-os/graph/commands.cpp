#include "tools/graph-os/graph/commands.hpp"

#include "actors/protocol/outcome.hpp"
#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/client/gateway.hpp"
#include "tools/graph-os/graph/files.hpp"

namespace graph_os {
namespace {

std::vector<std::string> cells_in(std::string_view row) {
  std::vector<std::string> cells;
  for (std::string_view cell : wire::elements(row))
    cells.push_back(wire::is_string(cell) ? wire::to_string(cell) : std::string{cell});
  return cells;
}

cli::exit_code query_graph(const cli::arguments& typed) {
  json arguments{{"cypher", typed.get("CYPHER")}, {"params", typed.get("--params")}};
  const bool writes = typed.has("--write");
  if (writes)
    arguments["action"] = "cypher";
  const auto service = open_gateway(typed);
  const auto result = service->call(writes ? "graph_write" : "graph_query", dump(arguments));
  const std::string text = service->whole_text(result);
  if (mcp::result{result}.is_error())
    throw cli::stop{cli::exit_code::failed, text};
  if (typed.has("--json")) {
    cli::print_json(text);
    return cli::exit_code::fine;
  }
  const wire::object answer{text};
  cli::table rows{cells_in(answer["columns"])};
  for (std::string_view row : wire::elements(answer["rows"]))
    rows.push_back(cells_in(row));
  if (!rows[0].empty())
    cli::print_table(rows);
  if (writes)
    fmt::print("{}\n", changes_in_words(answer["changes"]));
  return cli::exit_code::fine;
}

} // namespace

std::vector<cli::command> graph_commands() {
  using takes = cli::option::takes;
  const cli::option format{"--format",
                           "jsonl, csv or server-memory (by the file's name, else jsonl)"};
  return {
      {"graph",
       "Query, import and export the knowledge graph",
       {},
       nullptr,
       {{"query",
         "Run a Cypher query",
         {{"CYPHER", "The query", takes::one, true},
          {"--params", "A JSON object with the values of its $names"},
          {"--write", "Let it write, once a person confirms", takes::nothing},
          url_option,
          cli::json_flag},
         query_graph},
        {"import",
         "Add files to the graph, all or nothing",
         {{"FILE", "Nodes and relationships, in any order; - is standard input", takes::many, true},
          format,
          cli::json_flag},
         import_graph},
        {"export",
         "Write out the whole graph",
         {{"FILE", "A new file (standard output)"}, format},
         export_graph}}}};
}

} // namespace graph_os
