#include "actors/graph/model/json_text.hpp"
#include "actors/graph/transfer/fields.hpp"
#include "actors/graph/transfer/loader.hpp"
#include "config/base/text.hpp"

namespace graph_os::graph {
namespace {

using field_names = std::span<const std::string_view>;

bool has_field(const map& record, field_names names) {
  return std::any_of(names.begin(), names.end(), [&](auto name) { return record.contains(name); });
}

value take_field(map& record, field_names names) {
  for (std::string_view name : names)
    if (const auto found = record.find(name); found != record.end())
      return record.extract(found).mapped();
  return {};
}

std::string take_name(map& record, field_names names) {
  const value given = take_field(record, names);
  if (given.is_null())
    invalid("{} is missing", names[0]);
  if (!given.is(kind::string) && !given.is(kind::integer))
    invalid("{} must be a string, not {}", names[0], to_string(given.type()));
  return given.is(kind::string) ? given.as_string() : to_json(given);
}

value take_properties(map& record) {
  value given = to_object(take_field(record, {{"properties"}}), "properties");
  if (record.empty())
    return given;
  for (const auto& [key, item] : given.as_map())
    if (!record.emplace(key, item).second)
      invalid("{} is given both inside and outside properties", quote(key));
  return value(std::move(record));
}

} // namespace

value to_object(const value& given, std::string_view what) {
  if (given.is_null() || (given.is(kind::string) && trim(given.as_string()).empty()))
    return value(map{});
  value object = given;
  try {
    if (given.is(kind::string))
      object = parse_json(given.as_string());
  } catch (const problem& cause) {
    refuse(cause.kind, cause.detail, "{}: {}", what, cause.what());
  }
  if (!object.is(kind::map))
    invalid("{} must be a JSON object, not {}", what, to_string(object.type()));
  return object;
}

bool describes_edge(const map& record) {
  const bool has_end = has_field(record, fields::source) || has_field(record, fields::target);
  return has_end && (!has_field(record, fields::id) || record.contains("rel_type") ||
                     (has_field(record, fields::source) && has_field(record, fields::target) &&
                      !record.contains("node_id") && !record.contains("node_type")));
}

node to_node(map record) {
  node result{take_name(record, fields::id)};
  const value labels = take_field(record, fields::labels);
  for (const value& label : labels.is(kind::list) ? labels.as_list() : list{labels})
    if (!label.is_null())
      result.labels.push_back(label.as_string());
  result.properties = take_properties(record);
  return result;
}

edge_record to_edge(map record) {
  return {take_name(record, fields::source), take_name(record, fields::rel_type),
          take_name(record, fields::target), take_properties(record)};
}

} // namespace graph_os::graph
