#include <array>

#include "actors/graph/cypher/parser.hpp"

namespace graph_os::graph {
namespace {

/// Each clause and each part of a pattern takes a few stack frames when the query runs.
constexpr size_t max_steps = 2000;

struct refused_clause {
  std::string_view start;
  std::string_view name;
};

constexpr std::array<refused_clause, 15> refused_clauses{{
    {"CALL {", "a CALL subquery"},
    {"CALL (", "a CALL subquery"},
    {"CALL", "CALL of a procedure (graph_analyze lists the schema)"},
    {"OPTIONAL CALL", "OPTIONAL CALL"},
    {"FOREACH", "FOREACH (use UNWIND)"},
    {"LOAD CSV", "LOAD CSV (use `graph-os graph import`)"},
    {"USING", "a USING hint"},
    {"USE", "USE"},
    {"SHOW", "SHOW (graph_analyze lists the schema)"},
    {"DROP", "DROP"},
    {"EXPLAIN", "EXPLAIN"},
    {"PROFILE", "PROFILE"},
    {"START", "START"},
    {"INSERT", "INSERT (use CREATE)"},
    {"FINISH", "FINISH"},
}};

} // namespace

void parser::count_step() {
  budget::check_time();
  if ((!creating_ || nesting_ > 0) && ++steps_ > max_steps)
    in_.fail("QueryLimit",
             fmt::format("a query takes at most {} clauses, nodes and relationships: pass data as "
                         "a parameter to UNWIND",
                         max_steps),
             fault::too_large);
}

query parser::parse_query() {
  query result;
  result.parts.push_back(parse_clauses());
  while (in_.accept("UNION")) {
    const bool all = in_.accept("ALL");
    if (result.parts.size() > 1 && all != result.union_all)
      in_.fail("InvalidClauseComposition", "UNION and UNION ALL cannot be mixed");
    result.union_all = all;
    result.parts.push_back(parse_clauses());
  }
  const bool ended = in_.accept(";");
  if (in_.peek().what == token::form::end)
    return result;
  if (ended)
    in_.unsupported("more than one statement in a call");
  in_.unexpected("the end of the query");
}

std::vector<clause> parser::parse_clauses() {
  std::vector<clause> clauses;
  do {
    clauses.push_back(parse_clause());
  } while (clauses.back().what != clause::form::result && in_.peek().what != token::form::end &&
           !in_.peek().is("UNION") && !in_.peek().is(";"));
  if (clauses.back().what != clause::form::result && !clauses.back().writes())
    in_.fail("InvalidClauseComposition", "a query must end with RETURN or a clause that writes");
  return clauses;
}

void parser::refuse_other_clauses() {
  if (in_.peek().is("CREATE") && in_.peek(1).is_name() && !in_.peek(2).is("="))
    in_.unsupported(fmt::format("CREATE {} (every property is indexed, and ids are unique)",
                                quote(in_.peek(1).text)));
  for (const auto& [start, name] : refused_clauses)
    if (in_.accept(start))
      in_.unsupported(name);
}

clause parser::parse_clause() {
  using form = clause::form;
  count_step();
  refuse_other_clauses();
  clause result{.at = in_.peek().at};
  result.flag = in_.peek().is("OPTIONAL") || in_.peek().is("DETACH");
  if (in_.accept("MATCH") || in_.accept("OPTIONAL MATCH")) {
    result.shape = parse_pattern();
    result.shape.where = parse_where();
  } else if (in_.accept("UNWIND")) {
    result.what = form::unwind;
    result.operands.push_back(parse_expression());
    in_.expect("AS");
    result.variable = in_.name("a variable");
  } else if (in_.peek().is("WITH") || in_.peek().is("RETURN")) {
    result.what = in_.take().is("WITH") ? form::with : form::result;
    result.output = parse_projection(result.what == form::with);
  } else if (in_.accept("CREATE")) {
    result.what = form::create;
    creating_ = true;
    result.shape = parse_pattern();
    creating_ = false;
  } else if (in_.accept("MERGE")) {
    parse_merge(result);
  } else if (in_.peek().is("SET") || in_.peek().is("REMOVE")) {
    result.what = form::set;
    result.assignments = parse_assignments(in_.take().is("REMOVE"));
  } else if (in_.accept("DELETE") || in_.accept("DETACH DELETE")) {
    result.what = form::erase;
    result.operands = parse_expressions();
  } else {
    in_.unexpected("a clause such as MATCH, WITH or RETURN");
  }
  return result;
}

void parser::parse_merge(clause& merge) {
  merge.what = clause::form::merge;
  merge.shape.paths.push_back(parse_path());
  while (in_.accept("ON")) {
    const bool on_match = in_.accept("MATCH SET");
    if (!on_match)
      in_.expect("CREATE SET");
    for (assignment& item : parse_assignments(false))
      (on_match ? merge.on_match : merge.assignments).push_back(std::move(item));
  }
}

projection parser::parse_projection(bool takes_where) {
  projection result;
  result.distinct = in_.accept("DISTINCT");
  result.star = in_.accept("*");
  for (bool more = !result.star || in_.accept(","); more; more = in_.accept(",")) {
    const size_t at = in_.peek().at;
    projection_item item{parse_expression()};
    item.name = item.source.what == op::variable ? item.source.name : in_.text_since(at);
    item.aliased = in_.accept("AS");
    if (item.aliased)
      item.name = in_.name("a name");
    result.items.push_back(std::move(item));
  }
  for (bool more = in_.accept("ORDER BY"); more; more = in_.accept(",")) {
    sort_key key{parse_expression()};
    if (!in_.accept("ASC") && !in_.accept("ASCENDING"))
      key.descending = in_.accept("DESC") || in_.accept("DESCENDING");
    result.order.push_back(std::move(key));
  }
  if (in_.accept("SKIP") || in_.accept("OFFSET"))
    result.skip = parse_expression();
  if (in_.accept("LIMIT"))
    result.limit = parse_expression();
  if (takes_where)
    result.where = parse_where();
  return result;
}

std::vector<assignment> parser::parse_assignments(bool removing) {
  std::vector<assignment> items;
  do {
    items.push_back(parse_assignment(removing));
  } while (in_.accept(","));
  return items;
}

assignment parser::parse_assignment(bool removing) {
  using form = assignment::form;
  expression target = parse_postfixed();
  if (target.what == op::subscript)
    in_.unsupported("setting or removing a computed key (use SET n += map)");
  if (target.what == op::has_labels && !target.flag)
    return {removing ? form::remove_labels : form::add_labels, std::move(target.operands[0]),
            std::move(target.names)};
  if (target.what == op::property) {
    assignment result{form::property, std::move(target.operands[0]), {target.name}};
    if (!removing) {
      in_.expect("=");
      result.source = parse_expression();
    }
    return result;
  }
  if (removing || target.what != op::variable)
    in_.unexpected("a property or a label");
  const bool merges = in_.accept("+=");
  if (!merges)
    in_.expect("=");
  return {merges ? form::merge : form::replace, std::move(target), {}, parse_expression()};
}

} // namespace graph_os::graph
