#include "actors/graph/model/json_text.hpp"
#include "actors/graph/transfer/csv.hpp"
#include "actors/graph/transfer/transfer.hpp"
#include "config/base/text.hpp"

namespace graph_os::graph {
namespace {

void rename_field(map& record, std::string_view from, const char* to) {
  if (const auto found = record.find(from); found != record.end())
    record.insert_or_assign(to, record.extract(found).mapped());
}

/// Our own export adds `labels` and `properties` where server-memory's fields cannot say it all.
node entity_to_node(map record) {
  if (!record.contains("name"))
    invalid("an entity has no name");
  if (record.contains("properties")) {
    rename_field(record, "name", "node_id");
    record.erase("entityType");
    record.erase("observations");
  } else {
    record["node_id"] = record["name"];
    rename_field(record, "entityType", "node_type");
    if (equals(record["node_type"], "") == true)
      record["node_type"] = {};
  }
  return to_node(std::move(record));
}

void import_record(loader& into, const value& line) {
  if (!line.is(kind::map))
    invalid("each line must be one JSON object, and this is {}", to_string(line.type()));
  map record = line.as_map();
  const std::string type =
      line["type"].is(kind::string) ? lower(trim(line["type"].as_string())) : "";
  const auto says = [&](std::string_view name) { return type == name && record.erase("type") > 0; };
  if (says("graph-os")) {
    if (equals(line["version"], json_lines_version) != true)
      invalid("this export has version {}, and this graph-os reads version {}",
              to_json(line["version"]), json_lines_version);
  } else if (!record.contains("id") && !record.contains("node_id") && says("entity")) {
    into.put(entity_to_node(std::move(record)));
  } else if (record.contains("relationType") && says("relation")) {
    rename_field(record, "relationType", "rel_type");
    // server-memory lets a relation name an entity that it never had.
    into.put(to_edge(std::move(record)), true);
  } else if (says("edge") || (!says("node") && describes_edge(record))) {
    into.put(to_edge(std::move(record)));
  } else if (record.contains("type") && record.contains("labels") &&
             record.contains("properties")) {
    invalid("the type {} is neither node nor edge", quote(type));
  } else {
    into.put(to_node(std::move(record)));
  }
}

void import_json_lines(loader& into, std::string_view text, const progress& report) {
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = trim(take_line(text));
    if (line.starts_with('[') || line == "{")
      invalid("line {}: each line must hold one whole JSON object: `jq -c` writes that form",
              number);
    if (!line.empty() && !line.starts_with('#') && !line.starts_with("//"))
      into.at_row(number, [&] { import_record(into, parse_json(line)); });
    report(text.size());
  }
}

void check_encoding(std::string_view text) {
  if (is_utf8(text) && !text.contains('\0'))
    return;
  for (size_t number = 1;; ++number)
    if (const auto line = take_line(text); !is_utf8(line) || line.contains('\0'))
      invalid("line {}: the file is not UTF-8 text: save it again with that encoding", number);
}

} // namespace

loader file_loader(transaction& graph) {
  return {graph, loader::repeats::add, [](size_t row) { return fmt::format("line {}", row); }};
}

void import_text(loader& into, std::string_view text, file_format format, const progress& report) {
  constexpr std::string_view byte_order_mark = "\ufeff";
  text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  check_encoding(text);
  if (format == file_format::csv)
    import_csv(into, text, report);
  else
    import_json_lines(into, text, report);
}

void import_text(transaction& graph, std::string_view text, file_format format,
                 const progress& report) {
  loader into = file_loader(graph);
  import_text(into, text, format, report);
  into.finish();
}

} // namespace graph_os::graph
