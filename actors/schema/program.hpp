#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "actors/schema/pattern.hpp"
#include "config/base/error.hpp"
#include "config/base/json.hpp"

/// A schema as flat tables, in which a subschema is the number of its node. Node 0 is the root.
namespace graph_os::validation {

constexpr uint32_t none = UINT32_MAX;

/// Bit `i` of a type set stands for `type_names[i]`.
constexpr std::array<std::string_view, 7> type_names{"string", "number", "integer", "boolean",
                                                     "array",  "object", "null"};
enum type_set : uint8_t {
  string_type = 1,
  number_type = 2,
  integer_type = 4,
  boolean_type = 8,
  array_type = 16,
  object_type = 32,
  null_type = 64,
  any_type = 127,
};

/// What a rule's `first`, `count` and `extra` refer to is given for each group.
enum class keyword : uint8_t {
  // `count` sorted constants from `first`.
  one_of_values,
  // The constant `first`.
  minimum,
  maximum,
  exclusive_minimum,
  exclusive_maximum,
  multiple_of,
  // The bound `first`.
  min_length,
  max_length,
  min_items,
  max_items,
  min_properties,
  max_properties,
  // The pattern `first`.
  pattern,
  // `count` entries from `first`; `extra` is the node for what they do not cover.
  items,
  properties,
  // `count` entries from `first`.
  required,
  dependents,
  all_of,
  any_of,
  one_of,
  // The node `first`.
  reference,
  negation,
  property_names,
  unevaluated_items,
  unevaluated_properties,
  // The node `first`, unless the dynamic scope has an anchor numbered `count`.
  dynamic_reference,
  // The node `first`, at least `count` and at most `extra` times.
  contains,
  // The nodes of `if`, `then` and `else`.
  condition,
  unique_items,
};

struct rule {
  keyword kind;
  uint32_t first = 0;
  uint32_t count = 0;
  uint32_t extra = none;
};

/// A subschema in a list, under a name or under a pattern. In a `properties` rule the names come
/// first and are sorted.
struct entry {
  uint32_t node = none;
  uint32_t name_at = 0;
  uint32_t name_size = 0;
  uint32_t pattern = none;
};

struct node {
  uint32_t first_rule = 0;

  /// The constant that is its `default`.
  uint32_t preset = none;
  uint16_t resource = 0;
  uint8_t rule_count = 0;

  /// Empty for the schema `false`.
  uint8_t types = any_type;
  bool has_unevaluated = false;
  bool null_by_default = false;
};

struct dynamic_anchor {
  uint32_t number;
  uint32_t resource;
  uint32_t node;
};

struct program {
  std::vector<node> nodes;
  std::vector<rule> rules;
  std::vector<entry> entries;
  std::vector<json> constants;
  std::vector<validation::pattern> patterns;
  std::vector<dynamic_anchor> anchors;
  std::string names;

  std::span<const rule> rules_of(const node& owner) const {
    return {rules.data() + owner.first_rule, owner.rule_count};
  }
  std::span<const entry> entries_of(const rule& owner) const {
    return {entries.data() + owner.first, owner.count};
  }
  std::span<const json> constants_of(const rule& owner) const {
    return {constants.data() + owner.first, owner.count};
  }
  std::string_view name_of(const entry& named) const {
    return {names.data() + named.name_at, named.name_size};
  }
};

expected<program> compile(const json& source);

} // namespace graph_os::validation
