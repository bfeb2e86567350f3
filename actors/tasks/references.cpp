#include "actors/tasks/references.hpp"

#include "config/base/text.hpp"

namespace graph_os::tasks {
namespace {

constexpr size_t largest_arguments = 64 << 20;

expected<std::string> join(std::string_view parts, const resolver& resolve) {
  if (!wire::is_array(parts))
    return fail(R"("$join" takes an array)");
  auto values = substitute(parts, resolve);
  if (!values)
    return values;
  std::string text;
  for (auto value : wire::elements(*values)) {
    if (value == unknown_value)
      return std::string{unknown_value};
    text += wire::is_string(value) ? wire::to_string(value) : std::string{value};
  }
  return wire::quote(text);
}

expected<std::string> follow(const wire::object& fields, const resolver& resolve) {
  if (auto pointer = fields["$item"]; !pointer.empty()) {
    if (fields.size() != 1 || !wire::is_string(pointer))
      return fail(R"(write an item as {{"$item": ""}}, or with a JSON Pointer for a part of it)");
    return resolve({"", wire::to_string(pointer)});
  }
  auto path = fields["path"], text = fields["text"];
  auto stage = wire::to_string(fields["$from"]);
  if (stage.empty() || fields.size() != size_t{1} + !path.empty() + !text.empty() ||
      !(path.empty() || wire::is_string(path)) ||
      !(text.empty() || text == "true" || text == "false"))
    return fail(
        R"(write a reference as {{"$from": "STAGE", "path": "/JSON/pointer"}}, or with "text": true)");
  return resolve({stage, wire::to_string(path), text == "true"});
}

std::string text_of(const wire::object& result) {
  std::string text;
  for (auto block : wire::elements(result["content"]))
    if (auto part = wire::object{block}["text"]; wire::is_string(part))
      text.append(text.empty() ? "" : "\n").append(wire::to_string(part));
  return text;
}

} // namespace

expected<std::string> substitute(std::string_view value, const resolver& resolve) {
  if (!wire::is_object(value) && !wire::is_array(value))
    return std::string{value};
  wire::object fields{value};
  if (!fields["$from"].empty() || !fields["$item"].empty())
    return follow(fields, resolve);
  if (fields.size() == 1 && !fields["$literal"].empty())
    return std::string{fields["$literal"]};
  if (fields.size() == 1 && !fields["$join"].empty())
    return join(fields["$join"], resolve);
  std::vector<wire::member> parts{fields.begin(), fields.end()};
  for (auto element : wire::elements(value))
    parts.push_back({{}, element});
  std::string out{value.front()};
  for (auto [key, inner] : parts) {
    auto replaced = substitute(inner, resolve);
    if (!replaced)
      return replaced;
    out.append(out.size() > 1 ? "," : "")
        .append(key)
        .append(key.empty() ? "" : ":")
        .append(*replaced);
    if (out.size() > largest_arguments)
      return fail("the arguments would be larger than {} bytes", largest_arguments);
  }
  out += value.back();
  return out;
}

std::string data_of(std::string_view output, bool text) {
  if (wire::is_array(output)) {
    std::vector<std::string> each;
    for (auto result : wire::elements(output))
      each.push_back(data_of(result, text));
    return wire::array_of(each);
  }
  wire::object result{output};
  if (auto structured = result["structuredContent"]; !text && !structured.empty())
    return std::string{structured};
  auto written = text_of(result);
  if (!text && !wire::check(written, wire::duplicate_keys::refuse))
    return std::string{trim(written)};
  return wire::quote(written);
}

} // namespace graph_os::tasks
