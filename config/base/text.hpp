#pragma once

#include <strings.h>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graph_os {

/// ASCII letters in lower case.
std::string lower(std::string_view text);

/// Whether they are equal, whatever the case of their ASCII letters.
inline bool same_name(std::string_view a, std::string_view b) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

std::string_view trim(std::string_view text);

/// The non-empty pieces between any of `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Whether `name` matches one of the shell-style `globs`.
bool matches_any(std::span<const std::string> globs, const std::string& name);

/// Insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`.
size_t edit_distance(std::string_view a, std::string_view b);

/// Up to `count` of `candidates` within `max_distance` of `name` whatever the case, nearest first.
std::vector<std::string_view> nearest(std::string_view name,
                                      std::span<const std::string_view> candidates,
                                      size_t max_distance, size_t count = 1);

/// The longest start of `text` that fits in `bytes` and ends between two UTF-8 characters.
std::string_view utf8_prefix(std::string_view text, size_t bytes);

/// `text`, or its start and an ellipsis when it is longer than `bytes`.
std::string shortened(std::string_view text, size_t bytes);

/// `text` with every control, invisible or direction-changing character spelled out as \uXXXX,
/// safe to show a person in a terminal, log or form. Characters in `keep` stay as they are.
std::string printable(std::string_view text, std::string_view keep = "");

} // namespace graph_os
