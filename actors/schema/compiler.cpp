#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "actors/schema/program.hpp"
#include "actors/schema/references.hpp"
#include "actors/schema/values.hpp"
#include "config/base/text.hpp"

namespace graph_os::validation {
namespace {

constexpr size_t max_schema_depth = 256;
constexpr size_t max_schema_weight = 1'000'000;

/// Compiles one subschema after another, so that the rules of each lie together and a long chain
/// of references needs no recursion.
class compiler {
public:
  expected<program> run(const json& source) {
    auto root = references_.add(source);
    if (!root)
      return fail(root.error());
    node_at(*root, "#");
    add_dynamic_anchors();
    for (; current_ < queue_.size() && !problem_; ++current_)
      compile_node();
    if (problem_)
      return fail(*problem_);
    if (has_loop())
      return fail("the schema refers to itself in a loop that never reaches a value");
    out_.nodes.shrink_to_fit();
    out_.rules.shrink_to_fit();
    out_.entries.shrink_to_fit();
    out_.constants.shrink_to_fit();
    out_.names.shrink_to_fit();
    return std::move(out_);
  }

private:
  struct pending {
    location place;
    std::string path;
  };

  const json& source() const { return *queue_[current_].place.schema; }
  uint16_t resource_number() const { return queue_[current_].place.resource; }
  bool old_draft() const { return references_.resources()[resource_number()].old_draft; }

  void refuse(std::string_view key, std::string_view why) {
    if (!problem_)
      problem_ = error{printable(fmt::format("{} at {} {}", key, queue_[current_].path, why))};
  }

  /// The keyword's value, if it is of one of `types`. Null counts as absent: servers written in Go
  /// send `"required": null`.
  const json* get(std::string_view key, int types) {
    const auto& value = member(source(), key);
    if (value.is_null())
      return nullptr;
    if ((types_of(value) & types) != 0)
      return &value;
    refuse(key, fmt::format("cannot be of type {}", value.type_name()));
    return nullptr;
  }

  uint32_t node_at(location place, std::string_view path) {
    auto [found, added] = numbers_.emplace(place.schema, queue_.size());
    if (added)
      queue_.push_back({place, shortened(path, 200)});
    return found->second;
  }

  uint32_t child(const json& schema, std::string_view key, std::string_view name = "") {
    return node_at(
        references_.locate(schema, resource_number()),
        fmt::format("{}/{}{}{}", queue_[current_].path, key, name.empty() ? "" : "/", name));
  }

  uint32_t subschema(std::string_view key) {
    const auto* value = get(key, object_type | boolean_type);
    return value != nullptr ? child(*value, key) : none;
  }

  /// Notes that `target` is applied to the same value as the current node.
  uint32_t in_place(uint32_t target) {
    if (target != none)
      links_.emplace(current_, target);
    return target;
  }

  uint32_t add_constant(const json& value) {
    out_.constants.push_back(value);
    return out_.constants.size() - 1;
  }

  uint32_t add_pattern(std::string_view key, std::string_view text) {
    auto [known, added] = patterns_.emplace(text, out_.patterns.size());
    if (!added)
      return known->second;
    if (auto compiled = pattern::compile(text))
      out_.patterns.push_back(std::move(*compiled));
    else
      refuse(key, compiled.error().message);
    return known->second;
  }

  void add_entry(std::string_view name, uint32_t node) {
    auto [known, added] = names_.emplace(name, out_.names.size());
    if (added)
      out_.names += name;
    out_.entries.push_back({node, known->second, static_cast<uint32_t>(name.size())});
  }

  /// Adds a rule over the entries that came since the last such rule.
  void close_entries(keyword kind, uint32_t rest = none) {
    auto first = std::exchange(entries_closed_, out_.entries.size());
    if (first != entries_closed_ || rest != none)
      out_.rules.push_back({kind, first, entries_closed_ - first, rest});
  }

  void compile_node() {
    node compiled{.first_rule = static_cast<uint32_t>(out_.rules.size()),
                  .resource = resource_number()};
    if (source().is_boolean())
      compiled.types = source() == true ? any_type : 0;
    else if (source().is_object())
      compile_keywords(compiled);
    else if (source().is_array() && name_lists_.contains(current_))
      add_required("dependentRequired", source());
    else
      refuse("the schema", "must be an object or a boolean");
    compiled.rule_count = out_.rules.size() - compiled.first_rule;
    out_.nodes.push_back(compiled);
  }

  void compile_keywords(node& compiled) {
    if (auto preset = source().find("default"); preset != source().end()) {
      compiled.null_by_default = preset->is_null();
      compiled.preset = preset->is_null() ? none : add_constant(*preset);
    }
    add_reference("$ref");
    if (old_draft() && member(source(), "$ref").is_string())
      return;
    compiled.types = read_types();
    add_values();
    add_bound("minimum", keyword::minimum, "exclusiveMinimum", keyword::exclusive_minimum);
    add_bound("maximum", keyword::maximum, "exclusiveMaximum", keyword::exclusive_maximum);
    add_sizes();
    add_array_rules();
    add_object_rules();
    add_combinations();
    if (old_draft())
      return;
    add_reference("$dynamicRef");
    add_reference("$recursiveRef");
    // These come last, as they depend on what all the others evaluated.
    compiled.has_unevaluated = add_single("unevaluatedItems", keyword::unevaluated_items);
    compiled.has_unevaluated |=
        add_single("unevaluatedProperties", keyword::unevaluated_properties);
  }

  bool add_single(std::string_view key, keyword kind) {
    auto target = subschema(key);
    if (target != none)
      out_.rules.push_back({kind, kind == keyword::negation ? in_place(target) : target});
    return target != none;
  }

  uint8_t read_types() {
    const auto* names = get("type", string_type | array_type);
    if (names == nullptr)
      return any_type;
    uint8_t types = member(source(), "nullable") == true ? null_type : 0;
    for (const auto& name : *names) {
      const auto* known = std::find(type_names.begin(), type_names.end(),
                                    name.is_string() ? lower(name.get<std::string>()) : "");
      if (known == type_names.end())
        refuse("type", fmt::format("is {}, which is no JSON type", shortened(dump(name), 40)));
      types |= 1 << (known - type_names.begin());
    }
    return types;
  }

  void add_values() {
    if (auto only = source().find("const"); only != source().end())
      out_.rules.push_back({keyword::one_of_values, add_constant(*only), 1});
    if (const auto* values = get("enum", array_type)) {
      auto first = static_cast<uint32_t>(out_.constants.size());
      out_.constants.insert(out_.constants.end(), values->begin(), values->end());
      int64_t unmetered = 0;
      std::sort(out_.constants.begin() + first, out_.constants.end(),
                [&](const json& a, const json& b) { return compare(a, b, unmetered) < 0; });
      out_.rules.push_back({keyword::one_of_values, first, static_cast<uint32_t>(values->size())});
    }
    if (const auto* divisor = get("multipleOf", number_type)) {
      if (divisor->get<double>() <= 0)
        refuse("multipleOf", "must be above 0");
      out_.rules.push_back({keyword::multiple_of, add_constant(*divisor)});
    }
    if (get("pattern", string_type) != nullptr)
      out_.rules.push_back(
          {keyword::pattern, add_pattern("pattern", string_member(source(), "pattern"))});
  }

  void add_bound(std::string_view key, keyword kind, std::string_view strict_key, keyword strict) {
    const auto* exclusive = get(strict_key, number_type | boolean_type);
    if (const auto* bound = get(key, number_type))
      out_.rules.push_back(
          {exclusive != nullptr && *exclusive == true ? strict : kind, add_constant(*bound)});
    if (exclusive != nullptr && exclusive->is_number())
      out_.rules.push_back({strict, add_constant(*exclusive)});
  }

  uint32_t read_size(std::string_view key, uint32_t otherwise) {
    const auto* size = get(key, integer_type);
    if (size == nullptr)
      return otherwise;
    if (size->get<double>() < 0)
      refuse(key, "cannot be negative");
    return static_cast<uint32_t>(std::clamp<double>(size->get<double>(), 0, none - 1));
  }

  void add_sizes() {
    constexpr std::array<std::pair<std::string_view, keyword>, 6> sizes{
        {{"minLength", keyword::min_length},
         {"maxLength", keyword::max_length},
         {"minItems", keyword::min_items},
         {"maxItems", keyword::max_items},
         {"minProperties", keyword::min_properties},
         {"maxProperties", keyword::max_properties}}};
    for (auto [key, kind] : sizes)
      if (auto size = read_size(key, none); size != none)
        out_.rules.push_back({kind, size});
  }

  void add_list(std::string_view key) {
    if (const auto* list = get(key, array_type))
      for (size_t i = 0; i < list->size(); ++i)
        out_.entries.push_back({child((*list)[i], key, std::to_string(i))});
  }

  void add_array_rules() {
    bool tuple = member(source(), "items").is_array();
    if (tuple || !old_draft())
      add_list(tuple ? "items" : "prefixItems");
    close_entries(keyword::items, subschema(tuple ? "additionalItems" : "items"));
    if (auto wanted = subschema("contains"); wanted != none)
      out_.rules.push_back({keyword::contains, wanted,
                            old_draft() ? 1 : read_size("minContains", 1),
                            old_draft() ? none : read_size("maxContains", none)});
    if (const auto* unique = get("uniqueItems", boolean_type); unique != nullptr && *unique == true)
      out_.rules.push_back({keyword::unique_items});
  }

  void add_required(std::string_view key, const json& names) {
    for (const auto& name : names) {
      if (name.is_string())
        add_entry(name.get_ref<const std::string&>(), none);
      else
        refuse(key, "must list names");
    }
    close_entries(keyword::required);
  }

  /// The members of the keyword's object. PHP and Lua write an empty one as `[]`.
  const json::object_t& members_of(std::string_view key) {
    static const json::object_t nothing;
    const auto* found = member(source(), key).empty() ? nullptr : get(key, object_type);
    return found != nullptr ? found->get_ref<const json::object_t&>() : nothing;
  }

  void add_object_rules() {
    for (const auto& [name, schema] : members_of("properties"))
      add_entry(name, child(schema, "properties", name));
    for (const auto& [text, schema] : members_of("patternProperties"))
      out_.entries.push_back({.node = child(schema, "patternProperties", text),
                              .pattern = add_pattern("patternProperties", text)});
    close_entries(keyword::properties, subschema("additionalProperties"));

    // Draft 3 marks the property itself as required.
    for (const auto& [name, schema] : members_of("properties"))
      if (member(schema, "required") == true)
        add_entry(name, none);
    const auto* required = get("required", array_type | boolean_type);
    if (required != nullptr && required->is_array())
      add_required("required", *required);
    close_entries(keyword::required);

    add_single("propertyNames", keyword::property_names);
    for (std::string_view key : {"dependencies", "dependentRequired", "dependentSchemas"}) {
      if (old_draft() && key != "dependencies")
        continue;
      for (const auto& [name, demand] : members_of(key)) {
        add_entry(name, in_place(child(demand, key, name)));
        name_lists_.insert(out_.entries.back().node);
      }
    }
    close_entries(keyword::dependents);
  }

  void add_combinations() {
    constexpr std::array<std::pair<std::string_view, keyword>, 3> lists{
        {{"allOf", keyword::all_of}, {"anyOf", keyword::any_of}, {"oneOf", keyword::one_of}}};
    for (auto [key, kind] : lists) {
      add_list(key);
      for (auto i = entries_closed_; i < out_.entries.size(); ++i)
        in_place(out_.entries[i].node);
      close_entries(kind);
    }
    add_single("not", keyword::negation);
    if (auto test = in_place(subschema("if")); test != none)
      out_.rules.push_back(
          {keyword::condition, test, in_place(subschema("then")), in_place(subschema("else"))});
  }

  void add_reference(std::string_view key) {
    if (get(key, string_type) == nullptr)
      return;
    auto text = string_member(source(), key);
    auto target = references_.resolve(text, resource_number());
    if (!target)
      return refuse(key, target.error().message);
    auto number = node_at(*target, text);
    auto name = text.substr(text.find('#') + 1);
    if (key != "$ref" && references_.resources()[target->resource].dynamic_anchors.contains(name))
      out_.rules.push_back({keyword::dynamic_reference, number, anchor_number(name)});
    else
      out_.rules.push_back({keyword::reference, in_place(number)});
  }

  uint32_t anchor_number(std::string_view name) {
    return anchors_.emplace(name, anchors_.size()).first->second;
  }

  void add_dynamic_anchors() {
    uint16_t number = 0;
    for (const auto& part : references_.resources()) {
      for (const auto& [name, schema] : part.dynamic_anchors)
        out_.anchors.push_back(
            {anchor_number(name), number, node_at({schema, number}, "#" + name)});
      ++number;
    }
  }

  /// Takes away nodes that nothing links to; what remains is a loop.
  bool has_loop() const {
    std::vector<uint32_t> incoming(queue_.size());
    for (auto [from, to] : links_)
      ++incoming[to];
    std::vector<uint32_t> freed;
    for (uint32_t number = 0; number < incoming.size(); ++number)
      if (incoming[number] == 0)
        freed.push_back(number);
    for (size_t i = 0; i < freed.size(); ++i)
      for (auto [link, end] = links_.equal_range(freed[i]); link != end; ++link)
        if (--incoming[link->second] == 0)
          freed.push_back(link->second);
    return freed.size() < queue_.size();
  }

  program out_;
  references references_;
  std::vector<pending> queue_;
  uint32_t current_ = 0;
  uint32_t entries_closed_ = 0;
  std::unordered_map<const json*, uint32_t> numbers_;
  std::map<std::string_view, uint32_t> names_, patterns_, anchors_;
  std::multimap<uint32_t, uint32_t> links_;

  /// The nodes that may be a list of required names in place of a schema.
  std::set<uint32_t> name_lists_;
  std::optional<error> problem_;
};

} // namespace

expected<program> compile(const json& source) {
  auto weight = weigh(source, max_schema_depth);
  if (!weight)
    return fail("the schema nests more than {} deep", max_schema_depth);
  if (*weight > max_schema_weight)
    return fail("the schema holds more than {} values", max_schema_weight);
  return compiler{}.run(source);
}

} // namespace graph_os::validation
