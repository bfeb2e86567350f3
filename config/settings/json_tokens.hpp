#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/base/error.hpp"

namespace graph_os::config {

/// A string with its quotes, a bracket, a comma, a colon, or a bare word such as a number.
struct json_token {
  size_t offset;
  std::string_view text;

  char kind() const { return text.front(); }
  bool opens() const { return kind() == '{' || kind() == '['; }
  bool closes() const { return kind() == '}' || kind() == ']'; }
  size_t end() const { return offset + text.size(); }

  /// What a valid string token says.
  std::string decoded() const;
};

/// The tokens of JSON text, without its BOM, white space and comments.
expected<std::vector<json_token>> tokenize_json(std::string_view text);

/// An error that starts with the line and column of `offset` in `text`.
std::unexpected<error> fail_at(std::string_view text, size_t offset, std::string_view cause);

} // namespace graph_os::config
