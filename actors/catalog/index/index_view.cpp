#include "actors/catalog/index/index_view.hpp"

#include <algorithm>
#include <bit>

#include "actors/catalog/index/words.hpp"
#include "config/base/text.hpp"

namespace graph_os::ranking {

uint32_t letters_of(std::string_view term) {
  uint32_t letters = 0;
  for (auto c : term)
    letters |= 1U << (static_cast<unsigned char>(c) % 32);
  return letters;
}

index_view::index_view(const tool_index& index, std::span<const tier_mask> visible)
    : index_{index}, visible_{visible}, sizes_(index.sizes_.size()) {
  for (size_t server = 0; server < sizes_.size(); ++server) {
    for (auto level : {tier::read, tier::file, tier::write})
      if ((visible[server] & mask_of(level)) != 0)
        sizes_[server] += index.sizes_[server][static_cast<size_t>(level)];
    tool_count_ += sizes_[server];
    server_count_ += sizes_[server] > 0 ? 1 : 0;
  }
}

bool index_view::sees_any(std::span<const posting> postings) const {
  return std::any_of(postings.begin(), postings.end(),
                     [&](const posting& found) { return sees(found.tool, found.level); });
}

uint32_t index_view::listed_before(uint32_t tool, uint32_t most) const {
  uint32_t count = 0;
  for (auto earlier = first_tool(server_of(tool)); earlier < tool && count < most; ++earlier)
    count += sees(earlier) ? 1 : 0;
  return count;
}

void index_view::collect(std::string_view term, std::vector<posting>& postings) const {
  auto all = index_.terms_.find(term);
  if (tool_count_ == tool_numbers())
    postings.insert(postings.end(), all.begin(), all.end());
  else
    std::copy_if(all.begin(), all.end(), std::back_inserter(postings),
                 [&](const posting& found) { return sees(found.tool, found.level); });
}

std::vector<std::string_view> index_view::completions(std::string_view start, size_t count) const {
  const auto& terms = index_.terms_;
  std::vector<std::string_view> found;
  for (auto row = terms.lower_bound(start);
       row < terms.size() && terms.term(row).starts_with(start) && found.size() < count; ++row)
    if (terms.term(row) != start && sees_any(terms.postings(row)))
      found.push_back(terms.term(row));
  return found;
}

std::vector<std::string_view> index_view::corrections(std::string_view word) const {
  const auto& terms = index_.terms_;
  auto wanted = spelling_term(word);
  auto letters = letters_of(wanted);
  size_t reach = word.size() >= 8 ? 2 : 1;
  std::vector<std::string_view> found;
  // People seldom get the first letter wrong.
  auto start = wanted.substr(0, 2);
  auto end = terms.lower_bound(start + '\xff');
  for (auto row = terms.lower_bound(start); row < end; ++row) {
    auto known = terms.term(row);
    if (known.size() + reach < wanted.size() || wanted.size() + reach < known.size() ||
        static_cast<size_t>(std::popcount(letters & ~index_.letters_[row])) > reach ||
        static_cast<size_t>(std::popcount(~letters & index_.letters_[row])) > reach ||
        !sees_any(terms.postings(row)))
      continue;
    auto distance = edit_distance(wanted, known);
    if (distance < reach) {
      found.clear();
      reach = distance;
    }
    if (distance == reach && found.size() < 3)
      found.push_back(known.substr(1));
  }
  return found;
}

} // namespace graph_os::ranking
