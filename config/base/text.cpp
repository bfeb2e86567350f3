#include "config/base/text.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <openssl/asn1.h>
#include <algorithm>
#include <array>
#include <numeric>

namespace graph_os {
namespace {

/// Controls, format characters, fillers, variation selectors and tags.
bool is_hidden(unsigned long code) {
  constexpr std::array<std::pair<unsigned long, unsigned long>, 17> ranges{{
      {0x00, 0x1F},
      {0x7F, 0x9F},
      {0xAD, 0xAD},
      {0x34F, 0x34F},
      {0x61C, 0x61C},
      {0x115F, 0x1160},
      {0x17B4, 0x17B5},
      {0x180B, 0x180F},
      {0x200B, 0x200F},
      {0x2028, 0x202E},
      {0x2060, 0x206F},
      {0x3164, 0x3164},
      {0xFE00, 0xFE0F},
      {0xFEFF, 0xFEFF},
      {0xFFA0, 0xFFA0},
      {0xFFF0, 0xFFFB},
      {0xE0000, 0xE0FFF},
  }};
  return std::any_of(ranges.begin(), ranges.end(),
                     [code](auto range) { return range.first <= code && code <= range.second; });
}

} // namespace

std::string lower(std::string_view text) {
  std::string result{text};
  for (auto& c : result)
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string_view trim(std::string_view text) {
  auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_space(text.front()))
    text.remove_prefix(1);
  while (!text.empty() && is_space(text.back()))
    text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (auto from = text.find_first_not_of(separators); from != std::string_view::npos;) {
    auto to = text.find_first_of(separators, from);
    pieces.push_back(text.substr(from, to - from));
    from = text.find_first_not_of(separators, to);
  }
  return pieces;
}

bool matches_any(std::span<const std::string> globs, const std::string& name) {
  return std::any_of(globs.begin(), globs.end(),
                     [&](const auto& glob) { return fnmatch(glob.c_str(), name.c_str(), 0) == 0; });
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), last(b.size() + 1), row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
    older.swap(last);
    last.swap(row);
  }
  return last.back();
}

std::vector<std::string_view> nearest(std::string_view name,
                                      std::span<const std::string_view> candidates,
                                      size_t max_distance, size_t count) {
  auto wanted = lower(name);
  std::vector<std::pair<size_t, std::string_view>> ranked;
  for (auto candidate : candidates) {
    auto [shorter, longer] = std::minmax({candidate.size(), name.size()});
    if (longer - shorter > max_distance)
      continue;
    if (auto distance = edit_distance(wanted, lower(candidate)); distance <= max_distance)
      ranked.emplace_back(distance, candidate);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string_view> names;
  for (size_t i = 0; i < std::min(count, ranked.size()); ++i)
    names.push_back(ranked[i].second);
  return names;
}

std::string_view utf8_prefix(std::string_view text, size_t bytes) {
  if (text.size() <= bytes)
    return text;
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xC0) == 0x80)
    --bytes;
  return text.substr(0, bytes);
}

std::string shortened(std::string_view text, size_t bytes) {
  return std::string{utf8_prefix(text, bytes)} + (text.size() > bytes ? "…" : "");
}

std::string printable(std::string_view text, std::string_view keep) {
  std::string shown;
  while (!text.empty()) {
    unsigned long code = 0;
    auto size = UTF8_getc(reinterpret_cast<const unsigned char*>(text.data()),
                          static_cast<int>(std::min<size_t>(text.size(), 4)), &code);
    if (size <= 0)
      shown += "\uFFFD";
    else if (!is_hidden(code) || (size == 1 && keep.contains(text[0])))
      shown += text.substr(0, size);
    else if (code <= 0xFFFF)
      shown += fmt::format("\\u{:04X}", code);
    else
      shown += fmt::format("\\u{:04X}\\u{:04X}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
    text.remove_prefix(std::max(size, 1));
  }
  return shown;
}

} // namespace graph_os
