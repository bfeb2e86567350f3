#pragma once

#include "actors/graph/store/transaction.hpp"

namespace graph_os::graph {

/// The arguments of one call.
struct arguments : std::span<const value> {
  transaction& graph;
};

enum class aggregation {
  none,
  count,
  sum,
  average,
  min,
  max,
  collect,
  sample_deviation,
  population_deviation,
  discrete_percentile,
  continuous_percentile,
};

struct function {
  /// In lower case.
  std::string_view name;
  size_t fewest = 1;
  size_t most = 1;
  value (*call)(const arguments&) = nullptr;
  aggregation aggregates = aggregation::none;

  /// Otherwise a null argument makes the result null, without a call.
  bool takes_null = false;
};

/// Null when there is none, whatever the case of `name`.
const function* find_function(std::string_view name);

std::span<const function> string_functions();
std::span<const function> number_functions();
std::span<const function> aggregate_functions();

/// One aggregate over the rows of one group.
class accumulator {
public:
  accumulator(aggregation what, bool distinct) : what_{what}, distinct_{distinct} {}

  /// What it keeps is charged to `memory`.
  void add(const value& item, const value& percentile, charge& memory);
  value finish();

private:
  value deviation() const;
  value percentile();

  aggregation what_;
  bool distinct_;
  int64_t count_ = 0;

  /// The sum, the best so far, or the percentile asked for.
  value current_;
  list items_;
  distinct_set<value> seen_;
};

} // namespace graph_os::graph
