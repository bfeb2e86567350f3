#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/base/access.hpp"

namespace graph_os::ranking {

/// That a term occurs in a tool.
struct posting {
  uint32_t tool = 0;

  /// How much the term says about the tool, in 65535ths.
  uint16_t strength = 0;

  /// The share of the tool's name that the term makes up, in 255ths.
  uint8_t name_share = 0;
  tier level = tier::read;
};

/// Terms in sorted order, each with its postings in the order of their tools.
class term_table {
public:
  /// `next` must not sort before the last one added. `first_tool` is added to each tool's number.
  void append(std::string_view next, std::span<const posting> postings, uint32_t first_tool = 0);
  void shrink_to_fit();

  size_t size() const { return rows_.size() - 1; }

  std::string_view term(size_t row) const {
    return {text_.data() + rows_[row].text_at, rows_[row + 1].text_at - rows_[row].text_at};
  }

  std::span<const posting> postings(size_t row) const {
    return {postings_.data() + rows_[row].postings_at,
            rows_[row + 1].postings_at - rows_[row].postings_at};
  }

  /// The first row that does not sort before `wanted`.
  size_t lower_bound(std::string_view wanted) const;

  /// Empty for an unknown term.
  std::span<const posting> find(std::string_view wanted) const;

private:
  struct row_start {
    uint32_t text_at = 0;
    uint32_t postings_at = 0;
  };

  std::string text_;
  std::vector<posting> postings_;

  /// One more than there are terms; the last marks the ends.
  std::vector<row_start> rows_{1};
};

} // namespace graph_os::ranking
