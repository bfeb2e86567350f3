#pragma once

#include <functional>
#include <string>
#include <string_view>

/// Keeps large results, and hands them out a page at a time.
namespace graph_os::results {

using text_sink = std::function<void(std::string_view)>;

/// Cuts a stream of UTF-8 into pages: after a line where it can, else after a row of JSON, else
/// between words, and never inside a character. It holds only a few pages at a time.
class pager {
public:
  pager(size_t page_bytes, text_sink take_page);

  void add(std::string_view text);

  /// Gives the rest. An empty text is one empty page.
  void finish();

private:
  void give_pages(size_t keep);

  size_t page_bytes_;
  text_sink take_page_;
  std::string held_;
  bool gave_any_ = false;
};

/// Hands `take` the text of a JSON string in pieces, so that a huge one is never copied whole.
/// A piece may end inside a character.
void unescape_in_pieces(std::string_view token, const text_sink& take,
                        size_t piece_bytes = 1 << 16);

} // namespace graph_os::results
