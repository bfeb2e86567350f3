#include "actors/catalog/index/term_table.hpp"

#include <algorithm>

namespace graph_os::ranking {

void term_table::append(std::string_view next, std::span<const posting> postings,
                        uint32_t first_tool) {
  if (size() == 0 || term(size() - 1) != next) {
    text_ += next;
    rows_.push_back({static_cast<uint32_t>(text_.size())});
  }
  for (auto added : postings) {
    added.tool += first_tool;
    postings_.push_back(added);
  }
  rows_.back().postings_at = postings_.size();
}

void term_table::shrink_to_fit() {
  text_.shrink_to_fit();
  postings_.shrink_to_fit();
  rows_.shrink_to_fit();
}

size_t term_table::lower_bound(std::string_view wanted) const {
  auto before = [&](const row_start& row) { return term(&row - rows_.data()) < wanted; };
  return std::partition_point(rows_.begin(), rows_.end() - 1, before) - rows_.begin();
}

std::span<const posting> term_table::find(std::string_view wanted) const {
  auto row = lower_bound(wanted);
  return row < size() && term(row) == wanted ? postings(row) : std::span<const posting>{};
}

} // namespace graph_os::ranking
