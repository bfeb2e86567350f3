#include "actors/catalog/index/tool_index.hpp"

#include <algorithm>

#include "actors/catalog/index/index_view.hpp"
#include "actors/catalog/index/ranker.hpp"

namespace graph_os::ranking {

tool_index::tool_index(std::span<const std::shared_ptr<const segment>> segments) {
  struct source {
    std::string_view term;
    uint32_t server;
    uint32_t row;
  };
  std::vector<source> sources;
  for (uint32_t server = 0; server < segments.size(); ++server) {
    const auto& part = *segments[server];
    first_tool_.push_back(server_of_.size());
    auto& sizes = sizes_.emplace_back();
    for (auto level : part.tiers) {
      server_of_.push_back(server);
      tier_of_.push_back(level);
      ++sizes[static_cast<size_t>(level)];
    }
    for (uint32_t row = 0; row < part.terms.size(); ++row)
      sources.push_back({part.terms.term(row), server, row});
  }
  std::stable_sort(sources.begin(), sources.end(),
                   [](const source& a, const source& b) { return a.term < b.term; });
  for (auto [term, server, row] : sources)
    terms_.append(term, segments[server]->terms.postings(row), first_tool_[server]);
  terms_.shrink_to_fit();
  letters_.reserve(terms_.size());
  for (size_t row = 0; row < terms_.size(); ++row)
    letters_.push_back(letters_of(terms_.term(row)));
}

findings tool_index::search(const search_request& request) const {
  index_view view{*this, request.visible};
  return rank(read_query(request.query, view), view, request);
}

} // namespace graph_os::ranking
