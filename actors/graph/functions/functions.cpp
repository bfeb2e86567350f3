#include "actors/graph/functions/functions.hpp"

#include "actors/graph/functions/operators.hpp"
#include "actors/graph/model/unicode.hpp"
#include "config/base/text.hpp"

namespace graph_os::graph {
namespace {

value id_of(const arguments& in) {
  if (in[0].is(kind::edge))
    return in[0].as_edge().key;
  return in.graph.read(in[0].as_node())->id;
}

value keys_of(const arguments& in) {
  const value properties = properties_of(in.graph, in[0]);
  list keys;
  for (const auto& entry : properties.as_map())
    keys.emplace_back(entry.first);
  return value(std::move(keys));
}

value size_of(const value& item) {
  if (item.is(kind::string))
    return decode(item.as_string()).size();
  return item.is(kind::map) ? item.as_map().size() : item.as_list().size();
}

value length_of(const arguments& in) {
  return in[0].is(kind::path) ? value{in[0].as_path().size() / 2} : size_of(in[0]);
}

value end_item(const list& items, bool last) {
  if (items.empty())
    return {};
  return last ? items.back() : items.front();
}

value reversed(const arguments& in) {
  if (in[0].is(kind::list))
    return value(list(in[0].as_list().rbegin(), in[0].as_list().rend()));
  std::wstring characters = decode(in[0].as_string());
  std::reverse(characters.begin(), characters.end());
  return encode(characters);
}

value range_of(const arguments& in) {
  __extension__ using wide = __int128;
  const wide first = in[0].as_integer();
  const wide step = in.size() > 2 ? in[2].as_integer() : 1;
  if (step == 0)
    refuse(fault::argument, "NumberOutOfRange", "the step of range() cannot be 0");
  const wide count = std::clamp<wide>((in[1].as_integer() - first + step) / step, 0, wide{1} << 40);
  budget::check_room(static_cast<size_t>(count) * sizeof(value));
  list items;
  items.reserve(static_cast<size_t>(count));
  for (wide i = 0; i < count; ++i)
    items.emplace_back(static_cast<int64_t>(first + i * step));
  return value(std::move(items));
}

value first_not_null(const arguments& in) {
  const auto found = std::find_if(in.begin(), in.end(), [](auto& item) { return !item.is_null(); });
  return found == in.end() ? value{} : *found;
}

value null_if(const arguments& in) {
  return equals(in[0], in[1]) == true ? value{} : in[0];
}

std::span<const function> general_functions() {
  using in = const arguments&;
  static const function all[] = {
      {"id", 1, 1, id_of},
      {"elementid", 1, 1, [](in a) -> value { return to_text(id_of(a)); }},
      {"labels", 1, 1, [](in a) { return strings(a.graph.read(a[0].as_node())->labels); }},
      {"type", 1, 1, [](in a) -> value { return a[0].as_edge().type; }},
      {"startnode", 1, 1, [](in a) -> value { return a[0].as_edge().source; }},
      {"endnode", 1, 1, [](in a) -> value { return a[0].as_edge().target; }},
      {"properties", 1, 1, [](in a) { return properties_of(a.graph, a[0]); }},
      {"keys", 1, 1, keys_of},
      {"nodes", 1, 1, [](in a) { return nodes_of(a[0]); }},
      {"relationships", 1, 1, [](in a) { return relationships_of(a[0]); }},
      {"length", 1, 1, length_of},
      {"size", 1, 1, [](in a) { return size_of(a[0]); }},
      {"isempty", 1, 1, [](in a) -> value { return size_of(a[0]).as_integer() == 0; }},
      {"head", 1, 1, [](in a) { return end_item(a[0].as_list(), false); }},
      {"last", 1, 1, [](in a) { return end_item(a[0].as_list(), true); }},
      {"tail", 1, 1, [](in a) { return slice(a[0].as_list(), 1, INT64_MAX); }},
      {"reverse", 1, 1, reversed},
      {"range", 2, 3, range_of},
      {"coalesce", 1, SIZE_MAX, first_not_null, aggregation::none, true},
      {"nullif", 2, 2, null_if, aggregation::none, true},
  };
  return all;
}

} // namespace

const function* find_function(std::string_view name) {
  const std::string wanted = lower(name);
  for (const auto group :
       {aggregate_functions(), general_functions(), string_functions(), number_functions()})
    for (const function& candidate : group)
      if (candidate.name == wanted)
        return &candidate;
  return nullptr;
}

} // namespace graph_os::graph
