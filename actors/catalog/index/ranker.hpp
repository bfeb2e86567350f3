#pragma once

#include "actors/catalog/index/query.hpp"

namespace graph_os::ranking {

/// Scores every tool by BM25F and by its server's other tools, then picks from the best one at a
/// time, so that each pick adds what the earlier ones left out.
findings rank(const query& wanted, const index_view& index, const search_request& request);

} // namespace graph_os::ranking
