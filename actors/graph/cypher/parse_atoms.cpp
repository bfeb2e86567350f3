#include <array>
#include <charconv>

#include "actors/graph/cypher/parser.hpp"

namespace graph_os::graph {
namespace {

constexpr std::array<std::pair<std::string_view, op>, 4> quantifiers{
    {{"all", op::all}, {"any", op::any}, {"none", op::none}, {"single", op::single}}};

/// Read as variables, these would move the error away from the mistake.
constexpr std::array<std::string_view, 9> clause_words{
    "MATCH", "RETURN", "WITH", "WHERE", "UNWIND", "CREATE", "MERGE", "AND", "OR"};

expression variable_named(std::string name, size_t at) {
  return {.what = op::variable, .at = at, .name = std::move(name)};
}

} // namespace

expression parser::parse_atom() {
  const size_t at = in_.peek().at;
  switch (in_.peek().what) {
    case token::form::integer:
    case token::form::real:
      return parse_number(false);
    case token::form::string:
      return {.at = at, .constant = in_.take().text};
    case token::form::parameter:
      return {.what = op::parameter, .at = at, .name = in_.take().text};
    case token::form::word:
    case token::form::quoted_name:
      return parse_word();
    default:
      break;
  }
  if (in_.peek().is("{"))
    return parse_map();
  if (in_.peek().is("["))
    return parse_bracketed();
  if (at_pattern(0)) {
    expression test = make_subquery(op::pattern_exists, at, {{parse_path()}});
    test.flag = true;
    return test;
  }
  if (!in_.accept("("))
    in_.unexpected("an expression");
  expression inner = parse_expression();
  in_.expect(")");
  return inner;
}

expression parser::parse_word() {
  const size_t at = in_.peek().at;
  if (in_.accept("NULL"))
    return {.at = at};
  if (in_.peek().is("TRUE") || in_.peek().is("FALSE"))
    return {.at = at, .constant = in_.take().is("TRUE")};
  if (in_.accept("CASE"))
    return parse_case(at);
  if (in_.accept("EXISTS {"))
    return parse_subquery(op::pattern_exists, at);
  if (!in_.peek(2).is(".") && in_.accept("COUNT {"))
    return parse_subquery(op::pattern_count, at);
  if (in_.accept("COLLECT {"))
    in_.unsupported("a COLLECT subquery (use a pattern comprehension)");
  for (std::string_view word : clause_words)
    if (in_.peek().is(word))
      in_.unexpected("an expression");
  size_t after_name = 1;
  while (in_.peek(after_name).is(".") && in_.peek(after_name + 1).is_name())
    after_name += 2;
  if (in_.peek(after_name).is("("))
    return parse_call();
  expression variable = variable_named(in_.take().text, at);
  return in_.peek().is("{") ? parse_map_projection(variable) : variable;
}

expression parser::parse_number(bool negative) {
  const token& number = in_.peek();
  std::string digits = number.text;
  int base = 10;
  if (digits.starts_with("0x") || digits.starts_with("0o")) {
    base = digits[1] == 'x' ? 16 : 8;
    digits.erase(0, 2);
  } else if (number.what == token::form::integer && digits.size() > 1 && digits[0] == '0') {
    in_.fail("InvalidNumberLiteral", "a leading zero is ambiguous: drop it, or write 0o for octal");
  }
  digits.insert(0, negative ? "-" : "");
  const char* end = digits.data() + digits.size();
  int64_t integer = 0;
  double real = 0;
  const bool is_real = number.what == token::form::real;
  const auto read = is_real ? std::from_chars(digits.data(), end, real)
                            : std::from_chars(digits.data(), end, integer, base);
  if (read.ec == std::errc::result_out_of_range)
    in_.fail(is_real ? "FloatingPointOverflow" : "IntegerOverflow", "this number is out of range");
  if (read.ec != std::errc{} || read.ptr != end)
    in_.fail("InvalidNumberLiteral", fmt::format("{} is no number", quote(number.text)));
  return {.at = in_.take().at, .constant = is_real ? value{real} : value{integer}};
}

expression parser::parse_bracketed() {
  const size_t at = in_.take().at;
  expression result;
  if (in_.peek().is_name() && in_.peek(1).is("IN")) {
    result = parse_iteration(op::comprehension, at);
  } else if (at_pattern(0) || (in_.peek().is_name() && in_.peek(1).is("=") && at_pattern(2))) {
    pattern shape{{parse_path()}};
    ++open_comprehensions_;
    shape.where = parse_where();
    --open_comprehensions_;
    in_.expect("|");
    shape.result = parse_expression();
    result = make_subquery(op::pattern_collect, at, std::move(shape));
  } else {
    result =
        make(op::list, at, in_.peek().is("]") ? std::vector<expression>{} : parse_expressions());
  }
  in_.expect("]");
  return result;
}

expression parser::parse_iteration(op what, size_t at) {
  const std::string variable = in_.name("a variable");
  in_.expect("IN");
  std::vector<expression> operands;
  operands.push_back(parse_expression());
  ++open_comprehensions_;
  if (what != op::comprehension && !in_.peek().is("WHERE"))
    in_.unexpected("WHERE");
  operands.push_back(parse_where().value_or(expression{.constant = true}));
  --open_comprehensions_;
  if (what == op::comprehension)
    operands.push_back(in_.accept("|") ? parse_expression() : variable_named(variable, at));
  expression result = make(what, at, std::move(operands));
  result.names = {variable};
  return result;
}

expression parser::parse_reduce(size_t at) {
  std::string accumulator = in_.name("a variable");
  in_.expect("=");
  expression start = parse_expression();
  in_.expect(",");
  std::string item = in_.name("a variable");
  in_.expect("IN");
  expression items = parse_expression();
  in_.expect("|");
  expression result =
      make_of(op::reduce, at, std::move(items), std::move(start), parse_expression());
  result.names = {std::move(item), std::move(accumulator)};
  return result;
}

expression parser::parse_map() {
  const size_t at = in_.take().at;
  std::vector<std::string> keys;
  std::vector<expression> values;
  for (bool more = !in_.peek().is("}"); more; more = in_.accept(",")) {
    keys.push_back(in_.name("a key, bare or in backticks,"));
    in_.expect(":");
    values.push_back(parse_expression());
  }
  in_.expect("}");
  expression result = make(op::map, at, std::move(values));
  result.names = std::move(keys);
  return result;
}

expression parser::parse_map_projection(const expression& subject) {
  in_.take();
  bool everything = false;
  std::vector<std::string> keys;
  std::vector<expression> values;
  for (bool more = !in_.peek().is("}"); more; more = in_.accept(",")) {
    const size_t at = in_.peek().at;
    if (in_.accept(". *")) {
      everything = true;
    } else if (in_.accept(".")) {
      values.push_back(make_of(op::property, at, subject));
      values.back().name = keys.emplace_back(in_.name("a property key"));
    } else {
      keys.push_back(in_.name("a key"));
      values.push_back(in_.accept(":") ? parse_expression() : variable_named(keys.back(), at));
    }
  }
  in_.expect("}");
  expression entries = make(op::map, subject.at, std::move(values));
  entries.names = std::move(keys);
  expression result = make_of(op::map_projection, subject.at, subject, std::move(entries));
  result.flag = everything;
  return result;
}

expression parser::parse_case(size_t at) {
  std::vector<expression> operands;
  const bool has_subject = !in_.peek().is("WHEN");
  if (has_subject)
    operands.push_back(parse_expression());
  in_.expect("WHEN");
  do {
    operands.push_back(parse_expression());
    in_.expect("THEN");
    operands.push_back(parse_expression());
  } while (in_.accept("WHEN"));
  operands.push_back(in_.accept("ELSE") ? parse_expression() : expression{});
  in_.expect("END");
  expression result = make(op::choice, at, std::move(operands));
  result.flag = has_subject;
  return result;
}

expression parser::parse_subquery(op what, size_t at) {
  constexpr std::string_view too_much = "a subquery with more than one MATCH and its WHERE";
  if (!in_.accept("MATCH") && in_.peek().is_name() && !in_.peek(1).is("="))
    in_.unsupported(too_much);
  pattern shape = parse_pattern();
  shape.where = parse_where();
  if (in_.peek().is_name())
    in_.unsupported(too_much);
  in_.expect("}");
  return make_subquery(what, at, std::move(shape));
}

/// As an expression, a shortest path is the first or all of what a comprehension would find.
expression parser::parse_shortest_path() {
  const size_t at = in_.peek().at;
  pattern shape{{parse_path()}};
  const bool one = shape.paths[0].choice == path_choice::one_shortest;
  shape.paths[0].variable = fmt::format("path at {}", at);
  shape.result = variable_named(shape.paths[0].variable, at);
  expression paths = make_subquery(op::pattern_collect, at, std::move(shape));
  return one ? make_of(op::subscript, at, std::move(paths), expression{.constant = int64_t{0}})
             : paths;
}

expression parser::parse_call() {
  if (in_.peek().is("shortestPath") || in_.peek().is("allShortestPaths"))
    return parse_shortest_path();
  const token& first = in_.take();
  std::string name = first.text;
  while (in_.accept("."))
    name.append(".").append(in_.take().text);
  in_.expect("(");
  const auto* quantifier = std::find_if(quantifiers.begin(), quantifiers.end(),
                                        [&](const auto& entry) { return first.is(entry.first); });
  expression result;
  if (quantifier != quantifiers.end()) {
    result = parse_iteration(quantifier->second, first.at);
  } else if (first.is("reduce")) {
    result = parse_reduce(first.at);
  } else if (first.is("size") && at_pattern(0)) {
    result = make_subquery(op::pattern_count, first.at, {{parse_path()}});
  } else if (first.is("exists")) {
    result = parse_expression();
    if (result.what != op::pattern_exists)
      result =
          make_of(op::logical_not, first.at, make_of(op::is_null, first.at, std::move(result)));
  } else if (first.is("count") && in_.accept("*")) {
    result = make_of(op::call, first.at, expression{.constant = true});
    result.name = name;
  } else {
    const bool distinct = in_.accept("DISTINCT");
    result = make(op::call, first.at,
                  in_.peek().is(")") ? std::vector<expression>{} : parse_expressions());
    result.name = name;
    result.flag = distinct;
  }
  in_.expect(")");
  return result;
}

} // namespace graph_os::graph
