#pragma once

#include <string>
#include <vector>

#include "actors/catalog/index/index_view.hpp"

namespace graph_os::ranking {

struct query_term {
  std::string text;
  float weight = 1;

  /// Whether it is a word of the query or its correction, and not a guess at what else is meant.
  bool stated = false;

  /// The clauses that it belongs to, as a set of bits. Each may be an intent of its own.
  uint8_t clauses = 0;
};

struct query {
  std::vector<query_term> terms;

  /// Terms that find a tool whose very name was given.
  std::vector<std::string> names;
};

query read_query(std::string_view text, const index_view& index);

} // namespace graph_os::ranking
