#include "actors/protocol/headers.hpp"

#include <algorithm>
#include <set>

#include "actors/protocol/tokens.hpp"
#include "config/base/crypto.hpp"
#include "config/base/json.hpp"
#include "config/base/text.hpp"

namespace graph_os::mcp {
namespace {

constexpr std::string_view base64_start = "=?base64?";
constexpr std::string_view base64_end = "?=";

bool looks_encoded(std::string_view value) {
  return value.starts_with(base64_start) && value.substr(base64_start.size()).ends_with(base64_end);
}

bool fits_header(std::string_view text) {
  return std::all_of(text.begin(), text.end(),
                     [](char c) { return c == '\t' || (c >= ' ' && c <= '~'); });
}

bool is_header_name(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](unsigned char c) {
    return std::isalnum(c) || std::string_view{"!#$%&'*+-.^_`|~"}.contains(static_cast<char>(c));
  });
}

class param_finder {
public:
  /// `reachable` says that only `properties` lead from the root to `schema`.
  expected<void> visit(const json& schema, bool reachable) {
    if (!schema.is_structured())
      return {};
    if (schema.contains("x-mcp-header"))
      if (auto added = add(schema, reachable); !added)
        return added;
    for (const auto& [keyword, inner] : schema.items()) {
      if (keyword == "default" || keyword == "const" || keyword == "enum" || keyword == "examples")
        continue;
      auto visited =
          keyword == "properties" ? visit_properties(inner, reachable) : visit(inner, false);
      if (!visited)
        return visited;
    }
    return {};
  }

  std::vector<header_param> found;

private:
  expected<void> visit_properties(const json& properties, bool reachable) {
    for (const auto& [name, inner] : properties.items()) {
      path_.push_back(name);
      if (auto visited = visit(inner, reachable); !visited)
        return visited;
      path_.pop_back();
    }
    return {};
  }

  expected<void> add(const json& schema, bool reachable) {
    auto name = string_member(schema, "x-mcp-header");
    auto type = member(schema, "type");
    if (type.is_array() && type.size() == 2 && (type[0] == "null" || type[1] == "null"))
      type = json(type[type[0] == "null" ? 1 : 0]);
    if (!is_header_name(name) || !names_.insert(lower(name)).second)
      return fail("an x-mcp-header is not a header name, or is used twice");
    if (!reachable || path_.empty() || (type != "string" && type != "integer" && type != "boolean"))
      return fail("x-mcp-header {} is not on a plain string, integer or boolean property", name);
    found.push_back({fmt::format("Mcp-Param-{}", name), path_});
    return {};
  }

  std::vector<std::string> path_;
  std::set<std::string> names_;
};

/// Empty when the argument is missing or null.
std::string_view argument_at(const header_param& param, std::string_view value) {
  for (const auto& name : param.path)
    value = wire::object{value}[name];
  return value == "null" ? "" : value;
}

std::string header_text(std::string_view value) {
  if (wire::is_number(value) && !wire::to_integer(value))
    return fmt::format("{}", std::strtod(std::string{value}.c_str(), nullptr));
  return wire::is_string(value) ? wire::to_string(value) : std::string{value};
}

} // namespace

expected<std::vector<header_param>> header_params(const json& input_schema) {
  param_finder finder;
  return finder.visit(input_schema, true).transform([&] { return std::move(finder.found); });
}

header_list param_headers(const std::vector<header_param>& params, std::string_view arguments) {
  header_list headers;
  for (const auto& param : params)
    if (auto value = argument_at(param, arguments); !value.empty())
      headers.emplace_back(param.header, encode_header(header_text(value)));
  return headers;
}

std::optional<std::string> param_mismatch(const std::vector<header_param>& params,
                                          std::string_view arguments, const header_list& sent) {
  for (const auto& param : params) {
    auto value = argument_at(param, arguments);
    bool seen = false;
    for (const auto& [name, encoded] : sent) {
      if (lower(name) != lower(param.header))
        continue;
      seen = true;
      auto text = decode_header(encoded);
      if (text && wire::is_number(value) && wire::is_number(*text))
        text = header_text(*text);
      if (value.empty() || text != header_text(value))
        return fmt::format("the {} header does not match the body", param.header);
    }
    if (!seen && !value.empty())
      return fmt::format("the {} header is missing", param.header);
  }
  return std::nullopt;
}

std::string_view named_by(std::string_view method) {
  if (method == "tools/call" || method == "prompts/get")
    return "name";
  return method == "resources/read" ? "uri" : "";
}

std::string encode_header(std::string_view text) {
  if (fits_header(text) && trim(text) == text && !looks_encoded(text))
    return std::string{text};
  return fmt::format("{}{}{}", base64_start, to_base64(text), base64_end);
}

std::optional<std::string> decode_header(std::string_view value) {
  if (!fits_header(value))
    return std::nullopt;
  if (!looks_encoded(value))
    return std::string{value};
  value = value.substr(base64_start.size(), value.size() - base64_start.size() - base64_end.size());
  auto bytes = from_base64(value);
  return bytes && to_base64(*bytes) == value ? bytes : std::nullopt;
}

} // namespace graph_os::mcp
