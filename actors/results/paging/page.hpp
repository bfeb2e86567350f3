#pragma once

#include <optional>

#include "actors/protocol/outcome.hpp"

namespace graph_os::results {

/// Which page of what a reader wants. An empty `search` or `pointer` is none.
struct selection {
  std::string result_id;
  size_t page = 1;
  std::string search;
  std::string pointer;
};

/// One page on its way into the conversation.
struct page {
  selection of;
  std::string text;
  size_t pages = 0;
  size_t total_bytes = 0;

  /// Whole sentences to add to the note.
  std::string remark;

  /// Says where the reader stands, and spells out the next `read_result` call.
  std::string note() const;

  /// `existing`, a result's `_meta`, with the page's place added.
  std::string meta(std::string_view existing = {}) const;
};

/// How much text a page has, so that with its note and `remark_bytes` it fits the inline limit.
size_t page_size(size_t inline_bytes, size_t remark_bytes = 0);

} // namespace graph_os::results
