#include "transports/http/openapi.hpp"

#include "config/base/json.hpp"
#include "config/base/version.hpp"

namespace graph_os::http {
namespace {

constexpr std::string_view shared_components = R"({
  "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"}},
  "responses": {
    "result": {
      "description": "The tool result. A refusal has isError, and its code in _meta.",
      "content": {"application/json": {"schema": {
        "type": "object",
        "properties": {
          "content": {"type": "array", "items": {"type": "object"}},
          "structuredContent": {},
          "isError": {"type": "boolean"},
          "_meta": {"type": "object"}}}}}},
    "error": {
      "description": "The request was not understood or not allowed, or the tool's server failed.",
      "content": {"application/json": {"schema": {"type": "object"}}}}},
  "schemas": {}
})";

/// A schema's references to its own parts start from the document's root once it is embedded.
void move_references(json& value, const std::string& root) {
  if (!value.is_structured() || member(value, "$id").is_string())
    return;
  if (auto target = string_member(value, "$ref"); target == "#" || target.starts_with("#/"))
    value["$ref"] = root + std::string{target.substr(1)};
  for (auto& inner : value)
    move_references(inner, root);
}

json operation_for(const tool_record& tool, const json& listed, const std::string& schema) {
  json made{{"operationId", tool.name},
            {"summary", tool.name},
            {"description", string_member(listed, "description")},
            {"tags", json::array({tool.server.empty() ? "graph-os" : tool.server})},
            {"x-graph-os-tier", to_string(tool.tier)}};
  made["requestBody"]["required"] = true;
  made["requestBody"]["content"]["application/json"]["schema"]["$ref"] = schema;
  made["responses"]["200"]["$ref"] = "#/components/responses/result";
  made["responses"]["default"]["$ref"] = "#/components/responses/error";
  return made;
}

} // namespace

std::string openapi_document(std::string_view base_url, std::span<const tool_record* const> tools) {
  json document{{"openapi", "3.1.0"},
                {"info", {{"title", "graph-os"}, {"version", version()}}},
                {"paths", json::object()},
                {"components", json::parse(shared_components)}};
  document["servers"][0]["url"] = base_url;
  document["security"][0]["bearer"] = json::array();
  for (const auto* tool : tools) {
    auto listed = wire::to_json(tool->listed).value_or(json::object());
    auto place = "#/components/schemas/" + tool->name;
    auto& schema = document["components"]["schemas"][tool->name] = std::move(listed["inputSchema"]);
    if (!schema.is_object())
      schema = {{"type", "object"}};
    move_references(schema, place);
    document["paths"]["/api/mcp/tools/" + tool->name]["post"] = operation_for(*tool, listed, place);
  }
  return dump(document);
}

} // namespace graph_os::http
