#include "actors/schema/references.hpp"

#include <charconv>
#include <filesystem>
#include <set>

#include "config/base/text.hpp"

namespace graph_os::validation {
namespace {

constexpr size_t max_resources = 4096;
constexpr size_t max_uri_bytes = 2048;

/// What makes a value a schema, for tools that take one as an argument.
const json& meta_schema() {
  static const json source = json::parse(R"({
    "$id": "urn:graph-os:meta-schema",
    "type": ["object", "boolean"],
    "$defs": {
      "list": {"type": "array", "minItems": 1, "items": {"$ref": "#"}},
      "names": {"type": "array", "uniqueItems": true, "items": {"type": "string"}},
      "type": {"enum": ["string", "number", "integer", "boolean", "array", "object", "null"]}
    },
    "properties": {
      "type": {"anyOf": [{"$ref": "#/$defs/type"},
        {"type": "array", "minItems": 1, "uniqueItems": true, "items": {"$ref": "#/$defs/type"}}]},
      "items": {"anyOf": [{"$ref": "#"}, {"$ref": "#/$defs/list"}]},
      "required": {"$ref": "#/$defs/names"},
      "dependentRequired": {"type": "object", "additionalProperties": {"$ref": "#/$defs/names"}},
      "multipleOf": {"type": "number", "exclusiveMinimum": 0}
    },
    "patternProperties": {
      "^(m(in|ax)imum|exclusiveM(in|ax)imum)$": {"type": "number"},
      "^m(in|ax)(Length|Items|Properties|Contains)$": {"type": "integer", "minimum": 0},
      "^(\\$(id|schema|ref|anchor|comment)|title|description|pattern|format)$": {"type": "string"},
      "^(uniqueItems|readOnly|writeOnly|deprecated)$": {"type": "boolean"},
      "^(enum|examples)$": {"type": "array"},
      "^(allOf|anyOf|oneOf|prefixItems)$": {"$ref": "#/$defs/list"},
      "^(not|if|then|else|contains|propertyNames|(additional|unevaluated)(Items|Properties))$":
        {"$ref": "#"},
      "^(\\$defs|definitions|properties|patternProperties|dependentSchemas)$":
        {"type": "object", "additionalProperties": {"$ref": "#"}}
    }
  })");
  return source;
}

bool names_meta_schema(std::string_view uri) {
  return uri.contains("//json-schema.org/") &&
         (uri.ends_with("/schema") || uri.ends_with("/schema#"));
}

/// `reference`, which has no fragment, as an absolute URI (RFC 3986, section 5.2).
std::string absolute_uri(std::string_view base, std::string_view reference) {
  if (reference.empty())
    return std::string{base};
  if (auto stop = reference.find_first_of(":/?"); stop != base.npos && reference[stop] == ':')
    return std::string{reference};
  auto after_scheme = base.find(':') + 1;
  if (reference.starts_with("//"))
    return fmt::format("{}{}", base.substr(0, after_scheme), reference);
  base = base.substr(0, base.find('?'));
  auto path_at = base.substr(after_scheme).starts_with("//")
                     ? std::min(base.find('/', after_scheme + 2), base.size())
                     : after_scheme;
  auto folder = ("/" / std::filesystem::path{base.substr(path_at)}).parent_path();
  return std::string{base.substr(0, path_at)} + (folder / reference).lexically_normal().string();
}

std::pair<std::string_view, std::string_view> split_fragment(std::string_view uri) {
  auto hash = std::min(uri.find('#'), uri.size());
  return {uri.substr(0, hash), uri.substr(std::min(hash + 1, uri.size()))};
}

std::string percent_decoded(std::string_view text) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    bool escaped = text[i] == '%' && i + 2 < text.size() &&
                   std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16).ptr == &text[i] + 3;
    out += escaped ? static_cast<char>(byte) : text[i];
    i += escaped ? 2 : 0;
  }
  return out;
}

/// The member or item that one step of a JSON pointer names.
const json* step_into(const json& parent, std::string step) {
  for (auto at = step.find('~'); at != step.npos; at = step.find('~', at + 1))
    if (step[at + 1] == '0' || step[at + 1] == '1')
      step.replace(at, 2, step[at + 1] == '0' ? "~" : "/");
  if (auto found = parent.find(step); found != parent.end())
    return &*found;
  size_t index = SIZE_MAX;
  const auto* end = std::from_chars(step.data(), step.data() + step.size(), index).ptr;
  return parent.is_array() && index < parent.size() && *end == '\0' ? &parent[index] : nullptr;
}

} // namespace

expected<uint16_t> references::open(const json& root, std::string uri, bool old_draft) {
  if (resources_.size() == max_resources || uri.size() > max_uri_bytes)
    return fail("the schema has more than {} ids, or one over {} bytes", max_resources,
                max_uri_bytes);
  if (auto dialect = string_member(root, "$schema"); !dialect.empty()) {
    if (!dialect.contains("json-schema.org/") && !dialect.contains("spec.openapis.org/"))
      return fail("$schema names an unknown dialect, {}", shortened(dialect, 100));
    old_draft = dialect.contains("/draft-0");
  }
  auto number = static_cast<uint16_t>(resources_.size());
  by_root_.emplace(&root, number);
  by_uri_.emplace(uri, number);
  resources_.push_back({.uri = std::move(uri), .root = &root, .old_draft = old_draft});
  return number;
}

expected<location> references::add(const json& document) {
  auto id = split_fragment(string_member(document, "$id")).first;
  auto number = open(document, absolute_uri("tool:/input", id), false);
  if (!number)
    return fail(number.error());
  return scan(document, *number).transform([&] { return location{&document, *number}; });
}

expected<void> references::scan(const json& schema, uint16_t within) {
  static const std::set<std::string_view> maps{"$defs",        "definitions",
                                               "dependencies", "dependentSchemas",
                                               "properties",   "patternProperties"};
  static const std::set<std::string_view> data{"const", "default", "enum", "examples"};
  if (!schema.is_object())
    return {};
  auto old_draft = resources_[within].old_draft;
  auto [id, anchor] =
      split_fragment(old_draft && schema.contains("$ref") ? "" : string_member(schema, "$id"));
  // Some generators give every subschema its own pointer as an id; that starts no resource.
  if (!id.empty() && resources_[within].root != &schema) {
    auto opened = open(schema, absolute_uri(resources_[within].uri, id), old_draft);
    if (!opened)
      return fail(opened.error());
    within = *opened;
  }
  auto dynamic = string_member(schema, "$dynamicAnchor");
  for (auto name : {anchor, dynamic, string_member(schema, "$anchor")})
    if (!name.empty())
      resources_[within].anchors.emplace(name, &schema);
  // The `$recursiveAnchor` of 2019-09 is a dynamic anchor without a name.
  if (!dynamic.empty() || member(schema, "$recursiveAnchor") == true)
    resources_[within].dynamic_anchors.emplace(dynamic, &schema);

  for (const auto& [key, value] : schema.get_ref<const json::object_t&>()) {
    if (!value.is_structured() || data.contains(key))
      continue;
    expected<void> scanned;
    if (value.is_object() && !maps.contains(key))
      scanned = scan(value, within);
    else
      for (auto part = value.begin(); scanned && part != value.end(); ++part)
        scanned = scan(*part, within);
    if (!scanned)
      return scanned;
  }
  return {};
}

location references::locate(const json& schema, uint16_t outer) const {
  auto found = by_root_.find(&schema);
  return {&schema, found == by_root_.end() ? outer : found->second};
}

std::optional<location> references::follow(std::string_view pointer, location from) const {
  while (!pointer.empty()) {
    auto step = pointer.substr(1, pointer.find('/', 1) - 1);
    pointer.remove_prefix(step.size() + 1);
    const auto* next = step_into(*from.schema, std::string{step});
    if (next == nullptr)
      return std::nullopt;
    from = locate(*next, from.resource);
  }
  return from;
}

expected<location> references::resolve(std::string_view reference, uint16_t from) {
  auto [relative, encoded] = split_fragment(reference);
  auto uri = absolute_uri(resources_[from].uri, relative);
  auto found = by_uri_.find(uri);
  if (found == by_uri_.end() && names_meta_schema(reference))
    return by_root_.contains(&meta_schema()) ? locate(meta_schema(), 0) : add(meta_schema());
  if (found == by_uri_.end())
    return fail("points to another document, {}, and none is fetched", shortened(reference, 100));
  // An id that is used twice means the nearer one.
  auto number = relative.empty() ? from : found->second;
  const auto& target = resources_[number];
  auto fragment = percent_decoded(encoded);
  if (fragment.empty() || fragment[0] == '/') {
    if (auto place = follow(fragment, {target.root, number}))
      return *place;
  } else if (auto anchor = target.anchors.find(fragment); anchor != target.anchors.end()) {
    return location{anchor->second, number};
  }
  return fail("points to {}, which does not exist", shortened(reference, 100));
}

} // namespace graph_os::validation
