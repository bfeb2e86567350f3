#include "actors/catalog/definition.hpp"

#include "actors/schema/schema.hpp"
#include "config/base/crypto.hpp"

namespace graph_os::cataloguing {
namespace {

constexpr size_t max_definition_bytes = 4 << 20;
constexpr size_t max_own_name_bytes = 1024;

using type_test = bool (*)(std::string_view);

bool is_boolean(std::string_view value) {
  return value == "true" || value == "false";
}

void copy_typed(wire::writer& out, const wire::object& from,
                std::initializer_list<std::string_view> keys, type_test fits) {
  for (auto key : keys)
    if (fits(from[key]))
      out.raw(key, from[key]);
}

bool are_icons(std::string_view value) {
  auto icons = wire::elements(value);
  return !icons.empty() && std::all_of(icons.begin(), icons.end(), [](std::string_view icon) {
    return wire::is_string(wire::object{icon}["src"]);
  });
}

/// What tools and prompts have in common.
wire::writer start_listing(const wire::object& definition, std::string_view name) {
  wire::writer out;
  out.text("name", name);
  copy_typed(out, definition, {"title", "description"}, wire::is_string);
  copy_typed(out, definition, {"icons"}, are_icons);
  copy_typed(out, definition, {"_meta"}, wire::is_object);
  return out;
}

/// Older revisions want each property's schema to be an object.
std::string without_boolean_schemas(const wire::object& properties) {
  wire::writer out;
  for (auto [key, value] : properties)
    out.add({key, value == "true" ? "{}" : value == "false" ? R"({"not":{}})" : value});
  return out.finish();
}

/// The input schema as the protocol wants it, and as it was written wherever it already is so.
expected<std::string> listable_schema(std::string_view written) {
  if (written.empty() || written == "null" || written == "true")
    return R"({"type":"object"})";
  if (!wire::is_object(written))
    return fail("it is not an object");
  wire::object members{written};
  auto type = members["type"];
  if (!type.empty() && type != "null" && !type.contains("\"object\""))
    return fail("its type is not \"object\"");
  wire::writer out{written.size() + 20};
  if (type.empty())
    out.text("type", "object");
  for (auto [key, value] : members) {
    if (wire::equals(key, "type"))
      out.text("type", "object");
    else if (wire::equals(key, "properties") && wire::is_object(value))
      out.raw("properties", without_boolean_schemas(wire::object{value}));
    else if (!(wire::equals(key, "properties") && (value == "null" || value == "[]")) &&
             !(wire::equals(key, "required") && (value == "null" || is_boolean(value))))
      out.add({key, value});
  }
  return out.finish();
}

expected<void> compile_schema(draft_tool& draft, std::string_view written) {
  auto listable = listable_schema(written);
  auto source = listable.and_then(wire::to_json);
  auto compiled = source.and_then(schema::compile);
  if (!compiled)
    return fail(compiled.error());
  auto headers = mcp::header_params(*source);
  if (!headers)
    return fail(headers.error());
  draft.input_schema = std::move(*listable);
  draft.tool.input_schema = std::move(*compiled);
  draft.tool.header_params = std::move(*headers);
  draft.text.read_schema(*source);
  return {};
}

} // namespace

draft_tool read_tool(const wire::payload& definition) {
  wire::object members{definition.text()};
  wire::object annotations{members["annotations"]};
  draft_tool draft{.says_read_only = annotations["readOnlyHint"] == "true"};
  draft.tool.definition = definition;
  draft.tool.own_name = draft.text.name = wire::to_string(members["name"]);
  if (draft.tool.own_name.empty() || draft.tool.own_name.size() > max_own_name_bytes)
    draft.problem = fmt::format("it has no name of 1 to {} bytes", max_own_name_bytes);
  else if (definition.size() > max_definition_bytes)
    draft.problem = fmt::format("its definition is over {} bytes", max_definition_bytes);
  else if (wire::equals(wire::object{members["execution"]}["taskSupport"], "required"))
    draft.problem = "it requires MCP's tasks extension, which graph-os does not offer";
  else if (auto compiled = compile_schema(draft, members["inputSchema"]); !compiled)
    draft.problem = "its input schema is broken: " + compiled.error().message;
  if (!draft.problem.empty())
    return draft;
  draft.tool.fingerprint = sha256_hex(wire::canonical(definition.text()));
  draft.text.description = wire::to_string(members["description"]);
  draft.text.title =
      wire::to_string(members["title"].empty() ? annotations["title"] : members["title"]);
  return draft;
}

draft_tool read_tool(const builtin& declared) {
  bool only_reads = declared.forwards_up_to.value_or(declared.tier) == tier::read;
  // The schema is laid out for reading in the source; this drops the spaces.
  auto draft = read_tool(wire::payload{
      wire::writer{}
          .text("name", declared.name)
          .text("description", declared.description)
          .raw("inputSchema", nlohmann::ordered_json::parse(declared.input_schema).dump())
          .raw("annotations", only_reads ? R"({"readOnlyHint":true})" : "")
          .finish()});
  if (!draft.problem.empty())
    throw std::logic_error{fmt::format("built-in {}: {}", declared.name, draft.problem)};
  draft.tool.name = declared.name;
  draft.tool.builtin = &declared;
  draft.tool.tier = declared.tier;
  return draft;
}

std::string list_tool(const draft_tool& draft) {
  wire::object definition{draft.tool.definition.text()};
  wire::object given{definition["annotations"]};
  wire::writer annotations;
  copy_typed(annotations, given, {"title"}, wire::is_string);
  // A client skips its own prompt for a read-only tool, so a claim that we do not believe stops
  // here.
  if (is_boolean(given["readOnlyHint"]))
    annotations.flag("readOnlyHint", draft.says_read_only && draft.tool.tier == tier::read);
  copy_typed(annotations, given, {"destructiveHint", "idempotentHint", "openWorldHint"},
             is_boolean);
  auto out = start_listing(definition, draft.tool.name);
  out.raw("inputSchema", draft.input_schema);
  if (!annotations.empty())
    out.raw("annotations", annotations.finish());
  auto text = out.finish();
  text.shrink_to_fit();
  return text;
}

std::string list_prompt(const wire::object& definition, std::string_view name) {
  std::vector<std::string> arguments;
  for (auto argument : wire::elements(definition["arguments"])) {
    wire::object given{argument};
    wire::writer out;
    copy_typed(out, given, {"name", "title", "description"}, wire::is_string);
    copy_typed(out, given, {"required"}, is_boolean);
    if (wire::is_string(given["name"]))
      arguments.push_back(out.finish());
  }
  return start_listing(definition, name)
      .raw("arguments", wire::is_array(definition["arguments"]) ? wire::array_of(arguments) : "")
      .finish();
}

} // namespace graph_os::cataloguing
