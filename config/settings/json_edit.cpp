#include "config/settings/json_edit.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <optional>

#include "config/base/files.hpp"
#include "config/base/text.hpp"
#include "config/settings/json_tokens.hpp"
#include "config/settings/lenient_json.hpp"

namespace graph_os::config {
namespace {

using token_span = std::span<const json_token>;

/// The tokens of the value that `tokens` starts with.
token_span first_value(token_span tokens) {
  size_t count = 0;
  int depth = 0;
  do {
    depth += static_cast<int>(tokens[count].opens()) - static_cast<int>(tokens[count].closes());
    ++count;
  } while (depth > 0);
  return tokens.first(count);
}

token_span member_value(token_span object, const std::string& key) {
  token_span other_case;
  for (size_t i = 1; object.front().kind() == '{' && i + 2 < object.size();) {
    auto value = first_value(object.subspan(i + 2));
    if (object[i].decoded() == key)
      return value;
    if (lower(object[i].decoded()) == lower(key))
      other_case = value;
    i += value.size() + 3;
  }
  return other_case;
}

expected<std::vector<json_token>> locate(std::string_view text, std::span<const std::string> path) {
  auto tokens = parse_lenient(text).and_then([&](const json&) { return tokenize_json(text); });
  if (!tokens)
    return tokens;
  token_span value = *tokens;
  for (const auto& key : path)
    if (value = member_value(value, key); value.empty())
      return fail("it has no \"{}\"", printable(key));
  return std::vector<json_token>{value.begin(), value.end()};
}

/// The white space that starts the line holding `offset`.
std::string indent_at(std::string_view text, size_t offset) {
  auto line = text.substr(text.find_last_of("\r\n", offset) + 1);
  return std::string{line.substr(0, line.find_first_not_of(" \t"))};
}

} // namespace

expected<std::string> append_json(std::string_view text, std::span<const std::string> path,
                                  std::string_view item) {
  auto tokens = locate(text, path);
  if (!tokens)
    return fail(tokens.error());
  if (!tokens->front().opens())
    return fail("\"{}\" is neither a list nor an object", path.empty() ? "" : path.back());
  const auto& closer = tokens->back();
  const auto& last = (*tokens)[tokens->size() - 2];
  bool empty = tokens->size() == 2;
  // After any comment that follows the last item.
  auto end = text.find_last_not_of(" \t\r\n", closer.offset - 1) + 1;
  bool closer_on_own_line = text.find_first_of("\r\n", end) < closer.offset;

  std::string added;
  if (closer_on_own_line || item.contains('\n')) {
    std::string newline = !text.contains("\r\n") ? "\n" : "\r\n";
    auto outer = indent_at(text, closer.offset);
    auto inner = empty ? outer + "  " : indent_at(text, (*tokens)[1].offset);
    for (auto line : split(item, "\n"))
      added.append(newline).append(inner).append(line);
    if (!closer_on_own_line)
      added += newline + outer;
  } else {
    added = fmt::format("{}{}", empty ? "" : " ", item);
  }
  std::string edited{text};
  edited.insert(end, added);
  if (!empty && last.kind() != ',')
    edited.insert(last.end(), ",");
  return edited;
}

expected<std::string> replace_json(std::string_view text, std::span<const std::string> path,
                                   std::string_view value) {
  return locate(text, path).transform([&](const std::vector<json_token>& tokens) {
    return fmt::format("{}{}{}", text.substr(0, tokens.front().offset), value,
                       text.substr(tokens.back().end()));
  });
}

expected<void> edit_file(const std::filesystem::path& file,
                         const std::function<expected<std::string>(std::string_view)>& change) {
  std::error_code cause;
  auto target = std::filesystem::canonical(file, cause);
  if (cause)
    return fail("{}", cause.message());
  // The file itself is replaced, so the lock is on its folder.
  descriptor folder{::open(target.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!folder || ::flock(folder.get(), LOCK_EX) != 0)
    return fail(system_error());
  auto mode = std::filesystem::status(target, cause).permissions();
  return read_file(target)
      .and_then(change)
      .and_then([&](const std::string& edited) { return write_file(target, edited); })
      .transform([&] { std::filesystem::permissions(target, mode, cause); });
}

} // namespace graph_os::config
