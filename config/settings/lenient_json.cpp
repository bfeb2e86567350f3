#include "config/settings/lenient_json.hpp"

#include <algorithm>
#include <set>

#include "config/base/text.hpp"
#include "config/settings/json_tokens.hpp"

namespace graph_os::config {
namespace {

constexpr size_t deepest_nesting = 128;

/// The tokens at their own offsets, with spaces for all else and for trailing commas.
std::string strict_json(const std::vector<json_token>& tokens) {
  std::string strict(tokens.back().end(), ' ');
  for (size_t i = 0; i < tokens.size(); ++i) {
    bool trailing = tokens[i].kind() == ',' && i > 0 && !tokens[i - 1].opens() &&
                    i + 1 < tokens.size() && tokens[i + 1].closes();
    if (!trailing)
      strict.replace(tokens[i].offset, tokens[i].text.size(), tokens[i].text);
  }
  // The parser would take a NUL for the end of the text.
  std::ranges::replace(strict, '\0', '\1');
  return strict;
}

/// The parser's reason, less the text that it quotes, which may be a secret.
std::string syntax_cause(std::string_view message) {
  message = message.substr(0, message.find("; last read"));
  message.remove_prefix(message.find(" - ") + 3);
  if (message.starts_with("invalid literal"))
    return "unexpected text; keys and strings go in straight double quotes";
  if (message.contains("UTF-8"))
    return "this text is not UTF-8; save the file as UTF-8";
  if (message.contains("backslash"))
    return "a backslash in a string must be written twice";
  if (message.starts_with("unexpected end"))
    return "the text ends too early; a closing bracket is missing";
  bool comma = message.ends_with("expected '}'") || message.ends_with("expected ']'");
  return fmt::format("{}{}", message, comma ? " or a comma" : "");
}

expected<void> check_structure(std::string_view text, const std::vector<json_token>& tokens) {
  std::vector<std::set<std::string>> open;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].opens()) {
      if (open.size() == deepest_nesting)
        return fail_at(text, tokens[i].offset, "this nests more than 128 deep");
      open.emplace_back();
    } else if (tokens[i].closes()) {
      open.pop_back();
    } else if (tokens[i].kind() == ':') {
      auto key = tokens[i - 1].decoded();
      if (!open.back().insert(key).second)
        return fail_at(text, tokens[i - 1].offset,
                       fmt::format("the key \"{}\" is given twice", printable(shortened(key, 80))));
    }
  }
  return {};
}

} // namespace

expected<json> parse_lenient(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return fail_at(text, 0, "this text is UTF-16; save the file as UTF-8");
  auto tokens = tokenize_json(text);
  if (!tokens)
    return fail(tokens.error());
  if (tokens->empty())
    return fail_at(text, 0, "it is empty; write {} if it should say nothing");
  try {
    auto value = json::parse(strict_json(*tokens));
    return check_structure(text, *tokens).transform([&] { return std::move(value); });
  } catch (const json::parse_error& cause) {
    auto after = std::ranges::upper_bound(*tokens, cause.byte - 1, {}, &json_token::offset);
    return fail_at(text, std::prev(after)->offset, syntax_cause(cause.what()));
  } catch (const json::out_of_range&) {
    auto huge = std::ranges::find_if(*tokens, [](const json_token& token) {
      return (token.kind() == '-' || std::isdigit(token.kind()) != 0) && !json::accept(token.text);
    });
    return fail_at(text, huge == tokens->end() ? 0 : huge->offset, "this number is too large");
  }
}

} // namespace graph_os::config
