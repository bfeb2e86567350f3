#include <fmt/format.h>
#include <set>

#include "actors/graph/cypher/tokens.hpp"
#include "actors/graph/query/execute.hpp"
#include "tests/support/graph.hpp"
#include "tests/unit/graph_query/gherkin.hpp"

namespace graph_os::graph {
namespace {

// Expected and actual values are both brought to one form, in which a node, relationship or path
// is a map with a key that no property has.

value entity_form(const char* tag, std::vector<std::string> names, const value& properties) {
  std::sort(names.begin(), names.end());
  return value(map{{tag, strings(names)}, {"properties", properties}});
}

value list_form(list items, bool any_order) {
  if (any_order)
    std::sort(items.begin(), items.end(), in_order{});
  return value(std::move(items));
}

value read_notation(token_stream& in);

value read_entity(token_stream& in, const char* tag, std::string_view closing) {
  std::vector<std::string> names;
  while (in.accept(":"))
    names.push_back(in.take().text);
  const value properties = in.peek().is("{") ? read_notation(in) : value(map{});
  in.expect(closing);
  return entity_form(tag, names, properties);
}

value read_path(token_stream& in) {
  list steps{read_notation(in)};
  while (!in.accept(">")) {
    const bool backwards = in.accept("<");
    in.expect("-");
    steps.insert(steps.end(), {read_notation(in), backwards});
    in.expect(backwards ? "-" : "- >");
    steps.push_back(read_notation(in));
  }
  return value(map{{"<path>", value(steps)}});
}

value read_notation(token_stream& in) {
  if (in.accept("("))
    return read_entity(in, "<node>", ")");
  if (in.peek(1).is(":") && in.accept("["))
    return read_entity(in, "<relationship>", "]");
  if (in.accept("<"))
    return read_path(in);
  if (in.accept("[")) {
    list items;
    for (; !in.accept("]"); in.accept(","))
      items.push_back(read_notation(in));
    return value(items);
  }
  if (in.accept("{")) {
    map entries;
    for (; !in.accept("}"); in.accept(",")) {
      const std::string key = in.take().text;
      in.expect(":");
      entries[key] = read_notation(in);
    }
    return value(entries);
  }
  if (in.accept("NaN"))
    return std::nan("");
  if (in.peek().what == token::form::string)
    return in.take().text;
  const std::string sign = in.accept("-") ? "-" : "";
  return parse_json(sign + in.take().text);
}

value notation(const std::string& cell) {
  token_stream in{cell};
  return read_notation(in);
}

/// With a `graph`, spells out its entities. With `any_order`, sorts lists.
value common_form(const value& item, transaction* graph, bool any_order) {
  const auto inner = [&](const value& part) { return common_form(part, graph, any_order); };
  list items;
  map entries;
  switch (item.type()) {
    case kind::node:
      return entity_form("<node>", graph->read(item.as_node())->labels,
                         graph->read(item.as_node())->properties);
    case kind::edge:
      return entity_form("<relationship>", {item.as_edge().type},
                         graph->properties_of(item.as_edge()));
    case kind::path:
      for (const value& step : item.as_path()) {
        items.push_back(inner(step));
        if (step.is(kind::edge))
          items.emplace_back(step.as_edge().source != (&step - 1)->as_node());
      }
      return value(map{{"<path>", value(items)}});
    case kind::list:
      std::transform(item.as_list().begin(), item.as_list().end(), std::back_inserter(items),
                     inner);
      return list_form(items, any_order);
    case kind::map:
      for (const auto& [key, part] : item.as_map())
        entries[key] = inner(part);
      return value(entries);
    default:
      return item;
  }
}

/// What the kit counts side effects on, by its own names.
using observed_state = std::map<std::string, std::set<std::string>>;

observed_state observe(test::scratch_graph& scratch) {
  observed_state state{{"nodes", {}}, {"relationships", {}}, {"labels", {}}, {"properties", {}}};
  const auto add = [&](const char* what, const std::string& entity, const value& properties) {
    state[what].insert(entity);
    for (const auto& [key, item] : properties.as_map())
      state["properties"].insert(to_json(value(list{entity, key, item})));
  };
  scratch.within(storage::access::read, [&](transaction& graph) {
    graph.scan({}, [&](node_key key) {
      const auto found = graph.read(key);
      add("nodes", found->id, found->properties);
      state["labels"].insert(found->labels.begin(), found->labels.end());
      return true;
    });
    graph.scan_edges({}, [&](const edge& link) {
      add("relationships", std::to_string(link.key), graph.properties_of(link));
      return true;
    });
  });
  return state;
}

class scenario_run {
public:
  explicit scenario_run(test::scratch_graph& scratch) : scratch_{scratch} {
    scratch.change("MATCH (n) DETACH DELETE n");
  }

  /// What is wrong, if anything.
  std::string take(const test::gherkin_step& step) {
    const std::string& text = step.text;
    if (text.starts_with("parameters are"))
      for (const auto& row : step.table)
        parameters_[row[0]] = notation(row[1]);
    else if (text.starts_with("having executed") || text.starts_with("executing"))
      return run(step.block, text);
    else if (text.starts_with("the result should be"))
      return failure_ ? explain(*failure_) : check_result(step);
    else if (text.contains("side effects"))
      return check_effects(step.table);
    else if (text.contains("should be raised"))
      return check_error(text);
    else if (text != "an empty graph" && text != "any graph")
      return "unknown step: " + text;
    return "";
  }

  bool refused() const { return failure_ && failure_->kind == fault::unsupported; }

private:
  std::string run(const std::string& cypher, const std::string& role) {
    const bool tested = role.starts_with("executing query");
    if (tested)
      before_ = observe(scratch_);
    rows_.clear();
    try {
      scratch_.within(storage::access::write, [&](transaction& graph) {
        columns_ = execute(graph, cypher, parameters_, [&](const list& row) {
          rows_.push_back(common_form(value(row), &graph, false));
        });
      });
    } catch (const problem& cause) {
      failure_ = cause;
    }
    return failure_ && !tested ? explain(*failure_) : "";
  }

  std::string check_result(const test::gherkin_step& step) const {
    const auto text_of = [&](const list& rows) {
      std::vector<std::string> lines;
      for (const value& row : rows) {
        std::string& line = lines.emplace_back();
        for (const value& cell : row.as_list())
          append_json(line += '|', common_form(cell, nullptr, step.text.contains("ignoring")),
                      [](const value& number) { return "float " + spell(number.as_number()); });
      }
      if (!step.text.contains("in order"))
        std::sort(lines.begin(), lines.end());
      return fmt::format("{}\n", fmt::join(lines, "\n"));
    };
    list wanted;
    for (size_t row = 1; row < step.table.size(); ++row) {
      list cells;
      std::transform(step.table[row].begin(), step.table[row].end(), std::back_inserter(cells),
                     notation);
      wanted.emplace_back(cells);
    }
    if (!step.table.empty() && step.table[0] != columns_)
      return fmt::format("the columns are {}", fmt::join(columns_, ", "));
    return text_of(wanted) == text_of(rows_)
               ? ""
               : "wanted\n" + text_of(wanted) + "got\n" + text_of(rows_);
  }

  std::string check_effects(const test::gherkin_table& table) {
    std::map<std::string, int> surplus;
    for (const auto& row : table)
      surplus[row[0]] -= std::stoi(row[1]);
    for (const auto& [what, after] : observe(scratch_)) {
      for (const std::string& item : after)
        surplus['+' + what] += before_[what].contains(item) ? 0 : 1;
      for (const std::string& item : before_[what])
        surplus['-' + what] += after.contains(item) ? 0 : 1;
    }
    for (const auto& [what, count] : surplus)
      if (count != 0)
        return fmt::format("{} is off by {}", what, count);
    return "";
  }

  /// An error undoes the whole query, so whether it comes at compile time is not observable.
  std::string check_error(const std::string& text) {
    if (!failure_)
      return "no error, but wanted " + text;
    const bool named = text.contains(fmt::format(" {} ", to_string(failure_->kind))) &&
                       text.ends_with(fmt::format(": {}", failure_->detail));
    return named ? check_effects({}) : explain(*failure_) + ", but wanted " + text;
  }

  test::scratch_graph& scratch_;
  map parameters_;
  observed_state before_;
  std::vector<std::string> columns_;
  list rows_;
  std::optional<problem> failure_;
};

} // namespace

TEST_CASE("each scenario of the openCypher kit passes, or is refused as unsupported") {
  const auto folder = test::public_data("cypher-tck");
  if (!folder)
    return;
  test::scratch_graph scratch;
  size_t passed = 0;
  std::vector<std::string> refused;
  for (const auto& file : std::filesystem::recursive_directory_iterator{*folder}) {
    if (file.path().extension() != ".feature")
      continue;
    for (const test::scenario& each : test::read_feature(file)) {
      scenario_run run{scratch};
      std::string wrong;
      for (auto step = each.steps.begin(); step != each.steps.end() && wrong.empty(); ++step)
        wrong = run.take(*step);
      if (run.refused())
        refused.push_back(each.name);
      else if (wrong.empty())
        ++passed;
      else
        FAIL_CHECK(each.name << ": " << wrong);
    }
  }
  fmt::print("openCypher TCK: {} passed, {} refused\n", passed, refused.size());
  CHECK(passed > 800);
  CHECK(refused == std::vector<std::string>{"Return3 [1] Returning multiple expressions"});
}

} // namespace graph_os::graph
