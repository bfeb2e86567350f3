#pragma once

#include "actors/graph/query/match.hpp"

namespace graph_os::graph {

/// One link in the chain that a query's rows pass down.
class stage {
public:
  virtual ~stage() = default;

  /// Takes the frame's row. Returns false when it wants no more.
  virtual bool take() = 0;

  /// Called once when the input has ended, to pass on what was held back.
  virtual void finish() {}

  continuation next;
};

using pipeline = std::vector<std::unique_ptr<stage>>;

/// What holding a copy of `row` costs.
inline size_t row_bytes(const list& row) {
  return sizeof(list) + 16 + row.size() * sizeof(value);
}

/// The stages of WITH or RETURN.
void add_projection(pipeline& stages, const projection& output, frame& at);

/// The stage of a clause that writes.
std::unique_ptr<stage> update_stage(const clause& update, frame& at);

} // namespace graph_os::graph
