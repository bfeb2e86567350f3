#include "config/settings/json_tokens.hpp"

#include <algorithm>

#include "config/base/json.hpp"

namespace graph_os::config {
namespace {

size_t bom_size(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
}

/// The size of the string that `text` starts with, or 0 when it does not end on its line.
size_t quoted_size(std::string_view text) {
  for (size_t i = 1; i < text.size() && text[i] != '\n' && text[i] != '\r'; ++i) {
    if (text[i] == '"')
      return i + 1;
    if (text[i] == '\\')
      ++i;
  }
  return 0;
}

} // namespace

std::string json_token::decoded() const {
  return json::parse(text).get<std::string>();
}

expected<std::vector<json_token>> tokenize_json(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  constexpr std::string_view punctuation = "{}[],:";
  std::vector<json_token> tokens;
  for (size_t at = bom_size(text); (at = text.find_first_not_of(space, at)) < text.size();) {
    auto rest = text.substr(at);
    if (rest.starts_with("//")) {
      at = text.find_first_of("\r\n", at);
    } else if (rest.starts_with("/*")) {
      auto end = rest.find("*/", 2);
      if (end == std::string_view::npos)
        return fail_at(text, at, "this comment is never closed");
      at += end + 2;
    } else {
      auto size = rest[0] == '"'                  ? quoted_size(rest)
                  : punctuation.contains(rest[0]) ? 1
                                                  : rest.find_first_of(" \t\r\n{}[],:\"/", 1);
      if (size == 0)
        return fail_at(text, at, "this string is not closed on its line");
      tokens.push_back({at, rest.substr(0, size)});
      at = tokens.back().end();
    }
  }
  return tokens;
}

std::unexpected<error> fail_at(std::string_view text, size_t offset, std::string_view cause) {
  size_t line = 1;
  size_t column = 1;
  for (size_t i = bom_size(text); i < std::min(offset, text.size()); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"))) {
      ++line;
      column = 1;
    } else if ((text[i] & 0xC0) != 0x80) {
      ++column;
    }
  }
  return fail("line {}, column {}: {}", line, column, cause);
}

} // namespace graph_os::config
