#include "actors/results/paging/pager.hpp"

#include <algorithm>

#include "actors/protocol/wire.hpp"
#include "config/base/text.hpp"

namespace graph_os::results {
namespace {

constexpr size_t longest_character = 4;
constexpr size_t longest_escape = 6;

/// The size of the first page of `text`, which is longer than a page.
size_t first_page_size(std::string_view text, size_t page_bytes) {
  auto page = text.substr(0, page_bytes);
  auto half = page_bytes / 2;
  // A page ends early for a line that the next can hold, but not for one that is cut anyway.
  if (auto line = page.rfind('\n') + 1;
      line > half || (line > 0 && (text.size() - line <= page_bytes ||
                                   text.substr(line, page_bytes).contains('\n'))))
    return line;
  for (std::string_view gap : {"},", "],", "\\n", ",", " "})
    if (auto at = page.substr(half).rfind(gap); at != std::string_view::npos)
      return half + at + gap.size();
  auto whole = utf8_prefix(text, page_bytes).size();
  return whole > 0 ? whole : page_bytes;
}

/// A place near `wanted` that is neither inside an escape nor between two halves of a character.
size_t between_escapes(std::string_view escaped, size_t wanted) {
  if (wanted >= escaped.size())
    return escaped.size();
  auto slash = escaped.substr(wanted - longest_escape, longest_escape).rfind('\\');
  if (slash == std::string_view::npos)
    return wanted;
  slash += wanted - longest_escape;
  auto run = escaped.find_last_not_of('\\', slash) + 1;
  auto escape = slash - (slash - run) % 2;
  auto start = lower(escaped.substr(escape, 4));
  bool low_surrogate = start >= "\\udc" && start <= "\\udf";
  return low_surrogate ? escape + longest_escape : escape;
}

} // namespace

pager::pager(size_t page_bytes, text_sink take_page)
    : page_bytes_{std::max(page_bytes, longest_character)}, take_page_{std::move(take_page)} {}

void pager::add(std::string_view text) {
  while (!text.empty()) {
    auto piece = text.substr(0, 8 * page_bytes_);
    text.remove_prefix(piece.size());
    held_ += piece;
    give_pages(2 * page_bytes_);
  }
}

void pager::finish() {
  give_pages(page_bytes_);
  if (!held_.empty() || !gave_any_)
    take_page_(held_);
}

void pager::give_pages(size_t keep) {
  std::string_view rest = held_;
  while (rest.size() > keep) {
    auto size = first_page_size(rest, page_bytes_);
    take_page_(rest.substr(0, size));
    rest.remove_prefix(size);
    gave_any_ = true;
  }
  held_.erase(0, held_.size() - rest.size());
}

void unescape_in_pieces(std::string_view token, const text_sink& take, size_t piece_bytes) {
  piece_bytes = std::max(piece_bytes, 2 * longest_escape);
  std::string quoted;
  for (auto rest = token.substr(1, token.size() - 2); !rest.empty();) {
    auto piece = rest.substr(0, between_escapes(rest, piece_bytes));
    rest.remove_prefix(piece.size());
    take(wire::to_string(quoted.assign("\"").append(piece).append("\"")));
  }
}

} // namespace graph_os::results
