#pragma once

#include <memory>
#include <span>
#include <vector>

#include "actors/catalog/index/segment.hpp"

namespace graph_os::ranking {

/// The tiers of one server that a caller may see: bit N stands for the tier numbered N.
using tier_mask = uint8_t;

constexpr tier_mask mask_of(tier level) {
  return 1U << static_cast<unsigned>(level);
}

/// A tool, by the position of its segment and its position within that.
struct hit {
  uint32_t server = 0;
  uint32_t tool = 0;
  float score = 0;

  bool operator==(const hit&) const = default;
};

struct findings {
  /// Best first.
  std::vector<hit> hits;

  /// Whether the best hit answers to enough of the query to be more than chance.
  bool convincing = false;
};

struct search_request {
  std::string_view query;
  size_t count = 8;

  /// One mask for each segment.
  std::span<const tier_mask> visible;

  /// Empty, or each tool's cosine similarity to the query, segment after segment; NaN if unknown.
  std::span<const float> similarity;
};

/// Ranks the tools of many servers. A search gives what it would give on an index of the visible
/// tools alone. Immutable, so any thread may search.
class tool_index {
public:
  explicit tool_index(std::span<const std::shared_ptr<const segment>> segments = {});

  findings search(const search_request& request) const;

private:
  friend class index_view;

  term_table terms_;

  /// For each row, the letters in its term as a set of bits.
  std::vector<uint32_t> letters_;
  std::vector<uint32_t> server_of_;
  std::vector<tier> tier_of_;
  std::vector<uint32_t> first_tool_;
  std::vector<std::array<uint32_t, 3>> sizes_;
};

} // namespace graph_os::ranking
