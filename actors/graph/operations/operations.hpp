#pragma once

#include "actors/graph/store/transaction.hpp"

/// What the graph tools do. Each takes the call's arguments as a map and returns a JSON object.
namespace graph_os::graph {

using operation = std::string (*)(transaction&, const value& arguments);

std::string run_query(transaction& graph, const value& arguments);
std::string run_search(transaction& graph, const value& arguments);
std::string run_write(transaction& graph, const value& arguments);
std::string run_analyze(transaction& graph, const value& arguments);

/// Runs `work` in one transaction within a budget, and commits. Whatever fails, the database
/// included, is thrown as a `problem`.
void transact(storage::connection& db, storage::access mode, const limits& allowed,
              const std::function<void(transaction&)>& work);

/// The problem as a sentence that starts with its kind.
std::string explain(const problem& cause);

/// A value as JSON, with nodes, relationships and paths spelled out.
std::string render(transaction& graph, const value& item);

/// The counts that are not zero.
value describe(const changes& changed);

} // namespace graph_os::graph
