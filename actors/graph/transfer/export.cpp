#include "actors/graph/model/json_text.hpp"
#include "actors/graph/transfer/csv.hpp"
#include "actors/graph/transfer/transfer.hpp"

namespace graph_os::graph {
namespace {

bool is_list_of_strings(const value& item) {
  return item.is(kind::list) &&
         std::all_of(item.as_list().begin(), item.as_list().end(),
                     [](const value& each) { return each.is(kind::string); });
}

/// Other properties become observations, for server-memory to show.
map to_entity(const node& source) {
  const value& own = source.properties["observations"];
  list observations = is_list_of_strings(own) ? own.as_list() : list{};
  const size_t own_count = observations.size();
  const bool named = equals(source.properties["name"], source.id) == true;
  for (const auto& [key, item] : source.properties.as_map())
    if (!(key == "name" && named) && !(key == "observations" && is_list_of_strings(own)))
      observations.emplace_back(key + ": " +
                                (item.is(kind::string) ? item.as_string() : to_json(item)));
  const bool says_all = named && is_list_of_strings(own) && observations.size() == own_count &&
                        source.labels.size() == 1;
  map entity{{"type", "entity"},
             {"name", source.id},
             {"entityType", source.labels.empty() ? "" : source.labels[0]},
             {"observations", value(std::move(observations))}};
  if (!says_all)
    entity.insert({{"labels", strings(source.labels)}, {"properties", source.properties}});
  return entity;
}

std::string node_line(const node& source, file_format format) {
  if (format == file_format::csv) {
    const bool plain = source.labels.size() == 1 &&
                       source.labels[0].find_first_of("[;") == std::string::npos &&
                       source.labels[0].front() > ' ' && source.labels[0].back() > ' ';
    return csv_row({source.id, plain ? source.labels[0] : to_json(strings(source.labels)), "", "",
                    "", to_json(source.properties)});
  }
  if (format == file_format::server_memory)
    return to_json(value(to_entity(source))) + '\n';
  return fmt::format("{{\"type\":\"node\",\"id\":{},\"labels\":{},\"properties\":{}}}\n",
                     to_json(source.id), to_json(strings(source.labels)),
                     to_json(source.properties));
}

std::string edge_line(const edge_record& link, file_format format) {
  const std::string properties = to_json(link.properties);
  if (format == file_format::csv)
    return csv_row({"", "", link.source, link.target, link.type, properties});
  const std::string rest = properties == "{}" ? "" : ",\"properties\":" + properties;
  return fmt::format(
      fmt::runtime(
          format == file_format::server_memory
              ? "{{\"type\":\"relation\",\"from\":{},\"to\":{},\"relationType\":{}{}}}\n"
              : "{{\"type\":\"edge\",\"source_id\":{},\"target_id\":{},\"rel_type\":{}{}}}\n"),
      to_json(link.source), to_json(link.target), to_json(link.type), rest);
}

} // namespace

void export_text(transaction& graph, file_format format,
                 const std::function<void(std::string_view)>& write) {
  if (format == file_format::csv)
    write(csv_row(csv_export_header));
  if (format == file_format::json_lines)
    write(fmt::format("{{\"type\":\"graph-os\",\"version\":{}}}\n", json_lines_version));
  graph.scan({}, [&](node_key key) {
    write(node_line(*graph.read(key), format));
    return true;
  });
  graph.scan_edges(std::nullopt, [&](const edge& link) {
    write(edge_line({graph.read(link.source)->id, link.type, graph.read(link.target)->id,
                     graph.properties_of(link)},
                    format));
    return true;
  });
}

} // namespace graph_os::graph
