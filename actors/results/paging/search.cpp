#include "actors/results/paging/search.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "config/base/text.hpp"

namespace graph_os::results {
namespace {

constexpr size_t longest_shown_line = 1000;
constexpr size_t surroundings = 150;

struct excerpt {
  size_t from;
  size_t to;
};

/// The line that holds the match at `at`, or the match's surroundings when that line is long.
excerpt around(std::string_view text, size_t at, size_t size) {
  auto earliest = at - std::min(at, longest_shown_line);
  auto from = earliest + text.substr(earliest, at - earliest).rfind('\n') + 1;
  auto after = text.substr(at + size, longest_shown_line);
  auto to = at + size + std::min(after.find('\n'), after.size());
  if (to - from <= longest_shown_line)
    return {from, to};
  return {std::max(from, utf8_prefix(text, at - std::min(at, surroundings)).size()),
          std::min(to, utf8_prefix(text, at + size + surroundings).size())};
}

} // namespace

line_search::line_search(std::string_view phrase, text_sink report)
    : phrase_{lower(phrase)}, report_{std::move(report)} {}

void line_search::add_page(std::string_view page) {
  ++page_;
  const auto text = carried_ + std::string{page};
  const auto folded = lower(text);
  size_t counted = 0;
  auto count_lines_to = [&](size_t end) {
    line_ += std::count(text.data() + counted, text.data() + end, '\n');
    counted = end;
  };
  size_t from = 0;
  while (const auto* found = static_cast<const char*>(
             ::memmem(&folded[from], folded.size() - from, phrase_.data(), phrase_.size()))) {
    size_t at = found - folded.data();
    count_lines_to(at);
    auto shown = around(text, at, phrase_.size());
    bool cut_before = shown.from > 0 ? text[shown.from - 1] != '\n' : !carried_.empty();
    bool cut_after = shown.to < text.size() && text[shown.to] != '\n';
    auto line = std::string_view{text}.substr(shown.from, shown.to - shown.from);
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    report_(fmt::format("page {}, line {}: {}{}{}\n", at < carried_.size() ? page_ - 1 : page_,
                        line_, cut_before ? "…" : "", line, cut_after ? "…" : ""));
    ++matches_;
    // A match that the excerpt cuts through is still to be reported.
    from = cut_after ? std::max(at + 1, shown.to - phrase_.size() + 1) : shown.to;
  }
  count_lines_to(text.size());
  auto kept =
      std::max(text.rfind('\n') + 1, text.size() - std::min(text.size(), phrase_.size() - 1));
  while (kept < text.size() && (text[kept] & 0xC0) == 0x80)
    ++kept;
  carried_ = text.substr(kept);
}

} // namespace graph_os::results
