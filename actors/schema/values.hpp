#pragma once

#include <cstdint>
#include <optional>

#include "config/base/json.hpp"

/// JSON values as JSON Schema sees them.
namespace graph_os::validation {

/// The `type_set` of every type that `value` has: 1.0 is a number and an integer.
uint8_t types_of(const json& value);

/// A total order, as strcmp gives, in which 1 equals 1.0. Takes its work from `budget`.
int compare(const json& a, const json& b, int64_t& budget);

/// The position of an item that equals an earlier one.
std::optional<size_t> find_repeat(const json::array_t& items, int64_t& budget);

bool is_multiple(const json& value, const json& divisor);

size_t count_characters(std::string_view text);

/// One for each value inside `value` and for every 8 bytes of its text. Nothing when it nests
/// deeper than `max_depth`.
std::optional<size_t> weigh(const json& value, size_t max_depth);

} // namespace graph_os::validation
