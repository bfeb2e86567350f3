#pragma once

#include <string>
#include <vector>

#include "actors/schema/program.hpp"

namespace graph_os::validation {

/// One thing that is wrong with a value. It points into the program and the arguments.
struct fault {
  /// Such as `rows[2].name`; empty for the arguments as a whole.
  std::string path;
  const json* value = nullptr;

  /// The object or array that holds the value.
  const json* holder = nullptr;
  const node* schema = nullptr;

  /// Null when the type is wrong. For `properties`, the value's name is not allowed.
  const rule* broken = nullptr;

  /// The name that is missing or not allowed, and the one whose presence demands it.
  std::string_view name;
  std::string_view demanded_by;

  /// The types and the values that were expected, joined over alternatives.
  uint8_t types = 0;
  std::vector<const rule*> choices;

  /// The position of a repeated item, or the number of matching items or alternatives.
  size_t count = 0;
};

enum class verdict : uint8_t { valid, invalid, too_costly };

/// Allocates only for `unevaluated*` and for `uniqueItems` on a long array.
verdict evaluate(const program& schema, const json& value);

/// The first `limit` faults of a value that is not valid.
std::vector<fault> find_faults(const program& schema, const json& value, size_t limit);

} // namespace graph_os::validation
