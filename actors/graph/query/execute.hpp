#pragma once

#include "actors/graph/store/transaction.hpp"

namespace graph_os::graph {

/// Runs a Cypher query, gives each row of its result to `each_row`, and returns the column names.
/// In a read transaction, refuses a query that could write before any of it runs.
std::vector<std::string> execute(transaction& graph, std::string_view cypher, const map& parameters,
                                 const std::function<void(const list&)>& each_row);

} // namespace graph_os::graph
