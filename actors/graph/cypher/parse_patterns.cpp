#include "actors/graph/cypher/parser.hpp"

namespace graph_os::graph {

pattern parser::parse_pattern() {
  pattern result;
  do {
    result.paths.push_back(parse_path());
  } while (in_.accept(","));
  return result;
}

std::optional<expression> parser::parse_where() {
  return in_.accept("WHERE") ? std::optional{parse_expression()} : std::nullopt;
}

path_pattern parser::parse_path() {
  path_pattern path{.at = in_.peek().at};
  if (in_.peek().is_name() && in_.peek(1).is("=")) {
    path.variable = in_.take().text;
    in_.take();
  }
  if (in_.peek().is("SHORTEST") || in_.peek().is("ANY") || in_.peek().is("ALL"))
    in_.unsupported("a path selector (use shortestPath or allShortestPaths)");
  if (in_.accept("shortestPath ("))
    path.choice = path_choice::one_shortest;
  else if (in_.accept("allShortestPaths ("))
    path.choice = path_choice::all_shortest;
  path.nodes.push_back(parse_node());
  while (in_.peek().is("-") || (in_.peek().is("<") && in_.peek(1).is("-"))) {
    path.edges.push_back(parse_edge());
    path.nodes.push_back(parse_node());
  }
  if (in_.peek().is("(") && in_.peek(1).is("("))
    in_.unsupported("a quantified path pattern (use -[*1..3]->)");
  if (path.choice != path_choice::every) {
    if (path.edges.size() != 1)
      in_.fail("InvalidShortestPath", "a shortest path has exactly one relationship pattern");
    in_.expect(")");
  }
  return path;
}

node_pattern parser::parse_node() {
  count_step();
  node_pattern node;
  node.at = in_.peek().at;
  in_.expect("(");
  if (in_.peek().is("("))
    in_.unsupported("a quantified or parenthesized path pattern (use -[*1..3]->)");
  if (in_.peek().is_name())
    node.variable = in_.take().text;
  node.any_label = parse_labels(node.names, true);
  parse_element_end(node, ")");
  return node;
}

edge_pattern parser::parse_edge() {
  count_step();
  edge_pattern edge;
  edge.at = in_.peek().at;
  const bool left = in_.accept("<");
  in_.expect("-");
  if (in_.accept("[")) {
    if (in_.peek().is_name())
      edge.variable = in_.take().text;
    if (!parse_labels(edge.names, true) && edge.names.size() > 1)
      in_.fail("UnexpectedSyntax", "a relationship has one type: write alternatives as :A|B");
    parse_length(edge);
    parse_element_end(edge, "]");
  }
  in_.expect("-");
  const bool right = in_.accept(">");
  if (left != right)
    edge.way = right ? direction::outgoing : direction::incoming;
  if (in_.peek().is("{") || in_.peek().is("+") || in_.peek().is("*"))
    in_.unsupported("a quantified relationship (use -[*1..3]->)");
  return edge;
}

void parser::parse_length(edge_pattern& edge) {
  const auto bound = [&](size_t otherwise) {
    return in_.peek().what == token::form::integer
               ? static_cast<size_t>(parse_number(false).constant.as_integer())
               : otherwise;
  };
  edge.variable_length = in_.accept("*");
  if (edge.variable_length) {
    const size_t first = bound(unbounded);
    edge.min = first == unbounded ? 1 : first;
    edge.max = in_.accept("..") ? bound(unbounded) : first;
  }
  if (in_.peek().is("..") || in_.peek().is("-"))
    in_.fail("InvalidRelationshipPattern", "a length is written *, *2, *1..3, *..3 or *2..");
}

void parser::parse_element_end(element_pattern& element, std::string_view bracket) {
  if (in_.peek().is("{") || in_.peek().what == token::form::parameter)
    element.properties = parse_atom();
  if (in_.peek().is("WHERE"))
    in_.unsupported("WHERE inside a node or relationship (put it after the pattern)");
  in_.expect(bracket);
}

/// Returns whether the labels are alternatives.
bool parser::parse_labels(std::vector<std::string>& labels, bool takes_alternatives) {
  bool all = false;
  bool any = false;
  for (bool more = in_.accept(":"); more;) {
    if (in_.peek().is("!") || in_.peek().is("%") || in_.peek().is("(") || (all && any))
      in_.unsupported("a label expression other than :A:B and :A|B");
    if (in_.peek().what == token::form::parameter)
      in_.unsupported("a parameter as a label or type");
    count_step();
    std::string label = in_.name("a label or type");
    if (std::find(labels.begin(), labels.end(), label) == labels.end())
      labels.push_back(std::move(label));
    if (takes_alternatives && (in_.accept("| :") || in_.accept("|")))
      any = true;
    else if (in_.accept(":") || in_.accept("&"))
      all = true;
    else
      more = false;
  }
  return any;
}

/// Whether a node and then a relationship start there, rather than a bracketed expression.
bool parser::at_pattern(size_t ahead) const {
  if (!in_.peek(ahead).is("("))
    return false;
  const token& inside = in_.peek(ahead + (in_.peek(ahead + 1).is_name() ? 2 : 1));
  if (!inside.is(")") && !inside.is(":") && !inside.is("{"))
    return false;
  size_t next = ahead + in_.peek(ahead).span + 1;
  next += in_.peek(next).is("<") ? 1 : 0;
  if (!in_.peek(next++).is("-"))
    return false;
  next += in_.peek(next).is("[") ? in_.peek(next).span + 1 : 0;
  return in_.peek(next).is("-") && (in_.peek(next + 1).is("(") || in_.peek(next + 1).is(">"));
}

} // namespace graph_os::graph
