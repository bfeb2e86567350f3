#include "actors/graph/cypher/parser.hpp"
#include "actors/graph/plan/binder.hpp"
#include "actors/graph/plan/planner.hpp"

namespace graph_os::graph {

query compile(std::string_view source, const map& parameters) {
  query whole = parser{source}.parse_query();
  binder{source, parameters}.bind(whole);
  return whole;
}

void binder::fail(size_t at, std::string_view detail, std::string_view message) const {
  refuse_at(source_, at, fault::syntax, detail, message);
}

size_t binder::declare(const std::string& name, sort holds) {
  if (!name.empty())
    scope_.insert_or_assign(name, variable{slots_, holds});
  return slots_++;
}

void binder::check_undeclared(const std::string& name, size_t at) const {
  if (scope_.contains(name))
    fail(at, "VariableAlreadyBound", fmt::format("the variable {} is already bound", quote(name)));
}

void binder::bind(query& whole) {
  for (std::vector<clause>& part : whole.parts) {
    scope_.clear();
    for (clause& step : part)
      bind(step);
    std::vector<std::string> columns;
    for (const projection_item& item : part.back().output.items)
      columns.push_back(item.name);
    if (&part == &whole.parts.front())
      whole.columns = columns;
    if (columns != whole.columns)
      fail(part.back().at, "DifferentColumnsInUnion",
           "each side of UNION must return the same columns, in the same order");
  }
  whole.slots = slots_;
}

void binder::bind(clause& step) {
  switch (step.what) {
    case clause::form::match:
      bind_match(step.shape);
      break;
    case clause::form::unwind:
      bind(step.operands[0]);
      check_undeclared(step.variable, step.at);
      step.slot = declare(step.variable, sort::unknown);
      break;
    case clause::form::with:
    case clause::form::result:
      bind(step.output, step.what == clause::form::result, step.at);
      break;
    case clause::form::create:
    case clause::form::merge:
      bind_create(step.shape, step.what == clause::form::merge);
      break;
    case clause::form::erase:
      for (expression& target : step.operands)
        bind_delete(target);
      break;
    case clause::form::set:
      break;
  }
  for (auto* items : {&step.assignments, &step.on_match})
    for (assignment& item : *items)
      bind(item);
}

void binder::bind(assignment& item) {
  bind(item.subject);
  bind(item.source);
}

void binder::bind_delete(expression& target) {
  if (target.what == op::has_labels)
    fail(target.at, "InvalidDelete", "DELETE cannot take away a label: use REMOVE");
  bind(target);
  if (sort_of(target) == sort::scalar || sort_of(target) == sort::map)
    fail(target.at, "InvalidArgumentType", "DELETE takes nodes, relationships and paths");
}

void binder::declare_element(element_pattern& element, sort holds) {
  const auto known = scope_.find(element.variable);
  element.bound = known != scope_.end();
  if (!element.bound) {
    element.slot = declare(element.variable, holds);
    return;
  }
  if (known->second.holds != holds && known->second.holds != sort::unknown)
    fail(element.at, "VariableTypeConflict",
         fmt::format("the variable {} already stands for another kind of value",
                     quote(element.variable)));
  element.slot = known->second.slot;
}

void binder::declare_path(path_pattern& path) {
  if (path.variable.empty())
    return;
  check_undeclared(path.variable, path.at);
  path.slot = declare(path.variable, sort::path);
}

void binder::bind_properties(element_pattern& element, bool takes_parameter) {
  if (!element.properties)
    return;
  if (element.properties->what == op::parameter && !takes_parameter)
    fail(element.properties->at, "InvalidParameterUse",
         "only CREATE takes a parameter for all properties: write {key: $map.key}");
  bind(*element.properties);
}

void binder::bind_match(pattern& shape) {
  std::set<size_t> edges;
  for (path_pattern& path : shape.paths) {
    for (node_pattern& node : path.nodes)
      declare_element(node, sort::node);
    for (edge_pattern& edge : path.edges) {
      declare_element(edge, edge.variable_length ? sort::list : sort::edge);
      if (!edges.insert(edge.slot).second)
        fail(edge.at, "RelationshipUniquenessViolation",
             "one MATCH cannot use a relationship variable twice");
      if (edge.bound && path.choice != path_choice::every)
        check_undeclared(edge.variable, edge.at);
    }
    declare_path(path);
  }
  for (path_pattern& path : shape.paths) {
    for (node_pattern& node : path.nodes)
      bind_properties(node, false);
    for (edge_pattern& edge : path.edges)
      bind_properties(edge, false);
  }
  if (shape.where)
    bind(*shape.where);
  shape.plan = plan_match(shape, slots_);
}

void binder::bind_created_node(node_pattern& node, bool alone, bool merging) {
  if (alone || !node.names.empty() || node.properties)
    check_undeclared(node.variable, node.at);
  if (node.any_label)
    fail(node.at, "UnexpectedSyntax", "a node cannot be created with a choice of labels");
  bind_properties(node, !merging);
  declare_element(node, sort::node);
}

void binder::bind_created_edge(edge_pattern& edge, bool merging) {
  check_undeclared(edge.variable, edge.at);
  if (edge.variable_length)
    fail(edge.at, "CreatingVarLength", "a relationship cannot be created with a length");
  if (edge.names.size() != 1)
    fail(edge.at, "NoSingleRelationshipType", "a new relationship needs exactly one type");
  if (edge.way == direction::both && !merging)
    fail(edge.at, "RequiresDirectedRelationship", "a new relationship needs one direction");
  bind_properties(edge, !merging);
  declare_element(edge, sort::edge);
}

void binder::bind_create(pattern& shape, bool merging) {
  for (path_pattern& path : shape.paths) {
    if (path.choice != path_choice::every)
      fail(path.at, "InvalidShortestPath", "a shortest path cannot be created");
    for (node_pattern& node : path.nodes)
      bind_created_node(node, path.edges.empty(), merging);
    for (edge_pattern& edge : path.edges)
      bind_created_edge(edge, merging);
    declare_path(path);
  }
  if (merging)
    shape.plan = plan_match(shape, slots_);
}

} // namespace graph_os::graph
