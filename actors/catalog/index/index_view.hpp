#pragma once

#include "actors/catalog/index/tool_index.hpp"

namespace graph_os::ranking {

/// An index as one caller sees it. Ranking reads the index through this alone.
class index_view {
public:
  index_view(const tool_index& index, std::span<const tier_mask> visible);

  /// Tools and servers are numbered below these, whether they are visible or not.
  size_t tool_numbers() const { return index_.server_of_.size(); }
  size_t server_numbers() const { return sizes_.size(); }

  size_t tool_count() const { return tool_count_; }
  size_t server_count() const { return server_count_; }
  uint32_t size_of(uint32_t server) const { return sizes_[server]; }
  uint32_t server_of(uint32_t tool) const { return index_.server_of_[tool]; }
  uint32_t first_tool(uint32_t server) const { return index_.first_tool_[server]; }
  bool sees(uint32_t tool) const { return sees(tool, index_.tier_of_[tool]); }

  /// How many tools its server lists before `tool`, counted up to `most`.
  uint32_t listed_before(uint32_t tool, uint32_t most) const;

  bool has(std::string_view term) const { return sees_any(index_.terms_.find(term)); }

  /// Appends the visible postings of `term`.
  void collect(std::string_view term, std::vector<posting>& postings) const;

  /// Up to `count` longer terms that start with `start`.
  std::vector<std::string_view> completions(std::string_view start, size_t count) const;

  /// The nearest words, of those that `word` could be a misspelling of.
  std::vector<std::string_view> corrections(std::string_view word) const;

private:
  bool sees(uint32_t tool, tier level) const {
    return (visible_[server_of(tool)] & mask_of(level)) != 0;
  }
  bool sees_any(std::span<const posting> postings) const;

  const tool_index& index_;
  std::span<const tier_mask> visible_;
  std::vector<uint32_t> sizes_;
  size_t tool_count_ = 0;
  size_t server_count_ = 0;
};

/// The letters of `term` as a set of bits. An edit adds one at most, and takes one at most.
uint32_t letters_of(std::string_view term);

} // namespace graph_os::ranking
