#include <array>

#include "actors/graph/cypher/parser.hpp"

namespace graph_os::graph {
namespace {

constexpr int max_nesting = 100;
constexpr int max_height = 1000;

/// How tightly an operator binds.
enum strength : int {
  of_or = 1,
  of_xor,
  of_and,
  of_not,
  of_comparison,
  of_test,
  of_sum,
  of_product,
  of_power,
  of_sign,
};

struct infix {
  std::string_view spelling;
  op what;
  int binds;
};

constexpr std::array<infix, 22> infixes{{
    {"OR", op::logical_or, of_or},
    {"XOR", op::logical_xor, of_xor},
    {"AND", op::logical_and, of_and},
    {"=", op::equal, of_comparison},
    {"<>", op::not_equal, of_comparison},
    {"!=", op::not_equal, of_comparison},
    {"<", op::less, of_comparison},
    {"<=", op::less_or_equal, of_comparison},
    {">", op::greater, of_comparison},
    {">=", op::greater_or_equal, of_comparison},
    {"IS", op::is_null, of_test},
    {"IN", op::in, of_test},
    {"STARTS", op::starts_with, of_test},
    {"ENDS", op::ends_with, of_test},
    {"CONTAINS", op::contains, of_test},
    {"=~", op::matches, of_test},
    {"+", op::add, of_sum},
    {"-", op::subtract, of_sum},
    {"*", op::multiply, of_product},
    {"/", op::divide, of_product},
    {"%", op::modulo, of_product},
    {"^", op::power, of_power},
}};

const infix* infix_at(const token& next, int weakest) {
  for (const infix& candidate : infixes)
    if (candidate.binds >= weakest && next.is(candidate.spelling))
      return &candidate;
  return nullptr;
}

} // namespace

expression parser::make(op what, size_t at, std::vector<expression> operands) {
  budget::check_time();
  expression result{what, at, std::move(operands)};
  for (const expression& operand : result.operands)
    result.height = std::max(result.height, operand.height + 1);
  if (result.height > max_height)
    in_.fail("QueryLimit", "this expression is too long: use IN with a list", fault::too_large);
  return result;
}

expression parser::make_subquery(op what, size_t at, pattern shape) {
  expression result{what, at};
  const auto include = [&](const std::optional<expression>& inner) {
    result.height = std::max(result.height, inner ? inner->height + 1 : 1);
  };
  include(shape.where);
  include(shape.result);
  for (const path_pattern& path : shape.paths) {
    for (const node_pattern& node : path.nodes)
      include(node.properties);
    for (const edge_pattern& edge : path.edges)
      include(edge.properties);
  }
  result.subquery = std::make_shared<pattern>(std::move(shape));
  return result;
}

std::vector<expression> parser::parse_expressions() {
  std::vector<expression> items;
  do {
    items.push_back(parse_expression());
  } while (in_.accept(","));
  return items;
}

expression parser::parse_expression(int weakest) {
  if (++nesting_ > max_nesting)
    in_.fail("QueryLimit", "this expression nests too deeply", fault::too_large);
  expression left = parse_prefixed(weakest);
  while (const infix* next = infix_at(in_.peek(), weakest)) {
    if (next->binds == of_comparison) {
      left = parse_comparisons(std::move(left));
    } else if (next->what == op::is_null) {
      left = parse_null_test(std::move(left));
    } else {
      in_.take();
      if (next->what == op::starts_with || next->what == op::ends_with)
        in_.expect("WITH");
      const size_t at = left.at;
      left = make_of(next->what, at, std::move(left), parse_expression(next->binds + 1));
    }
  }
  if (in_.peek().is("||") || in_.peek().is("::"))
    in_.unsupported("the operator " + in_.peek().text);
  --nesting_;
  return left;
}

expression parser::parse_prefixed(int weakest) {
  const size_t at = in_.peek().at;
  if (weakest <= of_not && in_.accept("NOT"))
    return make_of(op::logical_not, at, parse_expression(of_not));
  if (in_.accept("+"))
    return make_of(op::multiply, at, expression{.at = at, .constant = int64_t{1}},
                   parse_expression(of_sign));
  if (!in_.accept("-"))
    return parse_postfixed();
  // The smallest integer has no positive counterpart to negate.
  if (in_.peek().what == token::form::integer || in_.peek().what == token::form::real)
    return parse_number(true);
  return make_of(op::negate, at, parse_expression(of_sign));
}

/// `a < b < c` means `a < b AND b < c`.
expression parser::parse_comparisons(expression left) {
  constexpr int max_copied_height = 8;
  const size_t at = left.at;
  const op what = infix_at(in_.take(), of_comparison)->what;
  expression right = parse_expression(of_comparison + 1);
  if (infix_at(in_.peek(), of_comparison) == nullptr)
    return make_of(what, at, std::move(left), std::move(right));
  if (right.height > max_copied_height)
    in_.unsupported("a chain of comparisons around so complex a term (use AND)");
  count_step();
  expression first = make_of(what, at, std::move(left), right);
  return make_of(op::logical_and, at, std::move(first), parse_comparisons(std::move(right)));
}

expression parser::parse_null_test(expression subject) {
  const size_t at = subject.at;
  in_.take();
  const bool negated = in_.accept("NOT");
  if (in_.peek().is("::") || in_.peek().is("TYPED") || in_.peek().is("NORMALIZED"))
    in_.unsupported("a type predicate");
  in_.expect("NULL");
  expression test = make_of(op::is_null, at, std::move(subject));
  return negated ? make_of(op::logical_not, at, std::move(test)) : test;
}

expression parser::parse_postfixed() {
  expression subject = parse_atom();
  const size_t at = subject.at;
  for (;;) {
    if (in_.accept(".")) {
      subject = make_of(op::property, at, std::move(subject));
      subject.name = in_.name("a property key");
    } else if (in_.accept("[")) {
      subject = parse_subscript(std::move(subject));
    } else if (in_.peek().is(":")) {
      subject = make_of(op::has_labels, at, std::move(subject));
      subject.flag = parse_labels(subject.names, open_comprehensions_ == 0);
    } else {
      return subject;
    }
  }
}

expression parser::parse_subscript(expression subject) {
  const size_t at = subject.at;
  expression from = in_.peek().is("..") ? expression{.constant = int64_t{0}} : parse_expression();
  if (in_.accept("]"))
    return make_of(op::subscript, at, std::move(subject), std::move(from));
  if (!in_.accept(".."))
    in_.unexpected("\"]\"");
  expression to = in_.peek().is("]") ? expression{.constant = std::numeric_limits<int64_t>::max()}
                                     : parse_expression();
  in_.expect("]");
  return make_of(op::slice, at, std::move(subject), std::move(from), std::move(to));
}

} // namespace graph_os::graph
