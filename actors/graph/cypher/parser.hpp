#pragma once

#include "actors/graph/cypher/syntax.hpp"
#include "actors/graph/cypher/tokens.hpp"

namespace graph_os::graph {

/// Recursive descent, with precedence climbing for operators. It never backtracks, and refuses
/// nesting that later passes could not recurse through.
class parser {
public:
  explicit parser(std::string_view source) : in_{source} {}

  query parse_query();

private:
  // Clauses.
  std::vector<clause> parse_clauses();
  clause parse_clause();
  void refuse_other_clauses();
  void parse_merge(clause& merge);
  projection parse_projection(bool takes_where);
  std::vector<assignment> parse_assignments(bool removing);
  assignment parse_assignment(bool removing);

  // Patterns.
  pattern parse_pattern();
  std::optional<expression> parse_where();
  path_pattern parse_path();
  node_pattern parse_node();
  edge_pattern parse_edge();
  void parse_length(edge_pattern& edge);
  void parse_element_end(element_pattern& element, std::string_view bracket);
  bool parse_labels(std::vector<std::string>& labels, bool takes_alternatives);
  bool at_pattern(size_t ahead) const;

  // Operators.
  expression parse_expression(int weakest = 0);
  expression parse_prefixed(int weakest);
  expression parse_comparisons(expression left);
  expression parse_null_test(expression subject);
  expression parse_postfixed();
  expression parse_subscript(expression subject);
  std::vector<expression> parse_expressions();

  // Atoms.
  expression parse_atom();
  expression parse_word();
  expression parse_number(bool negative);
  expression parse_bracketed();
  expression parse_map();
  expression parse_map_projection(const expression& subject);
  expression parse_case(size_t at);
  expression parse_call();
  expression parse_iteration(op what, size_t at);
  expression parse_reduce(size_t at);
  expression parse_subquery(op what, size_t at);
  expression parse_shortest_path();

  /// Builds a tree node and checks its height.
  expression make(op what, size_t at, std::vector<expression> operands);
  template <class... Ts>
  expression make_of(op what, size_t at, Ts... operands) {
    std::vector<expression> all;
    (all.push_back(std::move(operands)), ...);
    return make(what, at, std::move(all));
  }
  expression make_subquery(op what, size_t at, pattern shape);
  void count_step();

  token_stream in_;
  int nesting_ = 0;
  size_t steps_ = 0;

  /// CREATE loops over its pattern, so that its size costs no stack.
  bool creating_ = false;

  /// Inside a comprehension `|` ends the condition, and cannot also separate labels.
  int open_comprehensions_ = 0;
};

} // namespace graph_os::graph
