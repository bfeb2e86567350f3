#include "actors/graph/model/json_text.hpp"

#include <simdjson.h>
#include <cmath>

#include "actors/graph/model/budget.hpp"

namespace graph_os::graph {
namespace {

value from_element(simdjson::dom::element element) {
  using simdjson::dom::element_type;
  switch (element.type()) {
    case element_type::ARRAY: {
      list items;
      for (const simdjson::dom::element item : simdjson::dom::array(element))
        items.push_back(from_element(item));
      return value(std::move(items));
    }
    case element_type::OBJECT: {
      map entries;
      for (const auto [key, item] : simdjson::dom::object(element))
        if (!entries.emplace(key, from_element(item)).second)
          invalid("the key {} appears twice in one object", quote(key));
      return value(std::move(entries));
    }
    case element_type::INT64:
      return int64_t(element);
    case element_type::UINT64:
      invalid("{} is beyond a 64-bit integer: write it as a string", uint64_t(element));
    case element_type::DOUBLE:
      return double(element);
    case element_type::STRING:
      return std::string_view(element);
    case element_type::BOOL:
      return bool(element);
    default:
      return {};
  }
}

void append_string(std::string& out, std::string_view text) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\')
      out.append({'\\', c});
    else if (c == '\n')
      out += "\\n";
    else if (static_cast<unsigned char>(c) < 0x20)
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    else
      out += c;
  }
  out += '"';
}

/// Turns the comma after the last item, if there is one, into `bracket`.
void close_with(std::string& out, char bracket) {
  if (out.back() == ',')
    out.pop_back();
  out += bracket;
}

} // namespace

value parse_json(std::string_view text) {
  // A parser keeps buffers several times the size of its largest input, so only a small one stays.
  constexpr size_t small = 16 << 10;
  thread_local simdjson::dom::parser reused;
  simdjson::dom::parser once;
  simdjson::dom::element root;
  if (const auto error =
          (text.size() <= small ? reused : once).parse(text.data(), text.size()).get(root))
    invalid("not valid JSON: {}", simdjson::error_message(error));
  return from_element(root);
}

void append_json(std::string& out, const value& item, const json_stand_in& stand_in) {
  if (item.is_null()) {
    out += "null";
  } else if (item.is(kind::boolean)) {
    out += item.as_boolean() ? "true" : "false";
  } else if (item.is(kind::integer)) {
    out += std::to_string(item.as_integer());
  } else if (item.is(kind::real) && std::isfinite(item.as_number())) {
    out += spell(item.as_number());
  } else if (item.is(kind::string)) {
    budget::check_room(out.size() + item.weight());
    append_string(out, item.as_string());
  } else if (item.is(kind::list)) {
    out += '[';
    for (const value& element : item.as_list()) {
      append_json(out, element, stand_in);
      out += ',';
    }
    close_with(out, ']');
  } else if (item.is(kind::map)) {
    out += '{';
    for (const auto& [key, element] : item.as_map()) {
      append_string(out, key);
      out += ':';
      append_json(out, element, stand_in);
      out += ',';
    }
    close_with(out, '}');
  } else if (stand_in) {
    append_json(out, stand_in(item), stand_in);
  } else {
    refuse(fault::type, "InvalidPropertyType", "a property must be a JSON value, which {} is not",
           item.is(kind::real) ? spell(item.as_number()) : to_string(item.type()));
  }
}

std::string to_json(const value& item) {
  std::string out;
  append_json(out, item);
  return out;
}

std::string spell(double number) {
  if (std::isnan(number))
    return "NaN";
  if (std::isinf(number))
    return number < 0 ? "-Infinity" : "Infinity";
  std::string text = fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

bool is_utf8(std::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

} // namespace graph_os::graph
