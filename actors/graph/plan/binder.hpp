#pragma once

#include "actors/graph/plan/plan.hpp"

namespace graph_os::graph {

/// Gives each variable a slot, and refuses a query that parses but makes no sense. A slot is
/// written once for each row, so a variable that WITH passes on or renames keeps its slot.
class binder {
public:
  binder(std::string_view source, const map& parameters)
      : source_{source}, parameters_{parameters} {}

  void bind(query& whole);

private:
  /// What is known of a value before the query runs.
  enum class sort { unknown, node, edge, path, list, map, scalar };

  struct variable {
    size_t slot = no_slot;
    sort holds = sort::unknown;
  };

  using scope = std::map<std::string, variable, std::less<>>;

  // Clauses.
  void bind(clause& step);
  void bind(assignment& item);
  void bind_delete(expression& target);

  // Patterns.
  void bind_match(pattern& shape);
  void bind_create(pattern& shape, bool merging);
  void bind_created_node(node_pattern& node, bool alone, bool merging);
  void bind_created_edge(edge_pattern& edge, bool merging);
  void bind_properties(element_pattern& element, bool takes_parameter);
  void declare_element(element_pattern& element, sort holds);
  void declare_path(path_pattern& path);

  // WITH and RETURN.
  void bind(projection& output, bool returns, size_t at);
  void expand_star(projection& output, bool returns, size_t at);
  scope bind_items(projection& output, bool returns);
  void bind_row_count(std::optional<expression>& count);
  void regroup(expression& whole, projection& output, bool in_item, bool beside_aggregate);

  // Expressions.
  void bind(expression& whole);
  void bind_scalar(expression& whole);
  void bind_call(expression& call);
  void bind_iteration(expression& loop);
  void bind_subquery(expression& holder);
  sort sort_of(const expression& bound) const;

  size_t declare(const std::string& name, sort holds);
  void check_undeclared(const std::string& name, size_t at) const;
  [[noreturn]] void fail(size_t at, std::string_view detail, std::string_view message) const;

  std::string_view source_;
  const map& parameters_;
  scope scope_;
  size_t slots_ = 0;

  /// What the aggregates of the projection being bound can see; null where none is allowed.
  const scope* aggregate_scope_ = nullptr;
  bool in_aggregate_ = false;
};

} // namespace graph_os::graph
