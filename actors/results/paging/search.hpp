#pragma once

#include "actors/results/paging/pager.hpp"

namespace graph_os::results {

/// Finds a phrase in pages that come in order, whatever the case of its ASCII letters, also where
/// a long line runs from one page into the next. Writes a line for each line that has it, with its
/// page and number; for a long line, the surroundings of each match.
class line_search {
public:
  line_search(std::string_view phrase, text_sink report);

  void add_page(std::string_view page);

  size_t matches() const { return matches_; }

private:
  std::string phrase_;
  text_sink report_;

  /// The end of the page before, too short to hold the phrase.
  std::string carried_;
  size_t page_ = 0;
  size_t line_ = 1;
  size_t matches_ = 0;
};

} // namespace graph_os::results
