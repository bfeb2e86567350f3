#pragma once

#include <initializer_list>
#include <string_view>

#include "config/base/log.hpp"

/// Log lines with named fields: `name=value` after the message, or members of its JSON object.
namespace graph_os::log {

/// Left out when its value is empty.
struct field {
  std::string_view name;
  std::string_view value;
  bool is_number = false;
};

inline field number(std::string_view name, std::string_view digits) {
  return {name, digits, true};
}

/// From now on every line is one JSON object with `time`, `level` and `message`.
void use_json();
bool uses_json();

bool is_enabled(level severity);

void write_fields(level severity, std::string_view message, std::initializer_list<field> fields);

} // namespace graph_os::log
