#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graph_os::http {

/// A request's headers in one buffer, where RESTinio would make two strings of each.
class header_block {
public:
  static constexpr size_t most_fields = 128;

  /// A name and then its value, each in any number of parts. False past `most_fields`.
  bool add_to_name(std::string_view part);
  void add_to_value(std::string_view part);

  /// The first value of that name, which takes no memory.
  std::string_view first(std::string_view name) const;

  /// As `exchange::header` and `exchange::headers`.
  std::string_view operator[](std::string_view name) const;
  std::vector<std::pair<std::string, std::string>> starting_with(std::string_view prefix) const;

private:
  /// Offsets in `text_`.
  struct field {
    uint32_t name;
    uint32_t value;
    uint32_t end;
  };

  using position = std::vector<field>::const_iterator;

  position find(std::string_view name, position from) const;
  std::string_view name_of(const field& one) const;
  std::string_view value_of(const field& one) const;

  std::string text_;
  std::vector<field> fields_;
  bool in_name_ = false;

  /// The values of a repeated name, by its first field.
  mutable std::map<position, std::string> joined_;
};

} // namespace graph_os::http
