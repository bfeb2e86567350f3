#pragma once

#include <limits>

#include "actors/graph/store/transaction.hpp"

/// A Cypher query as a tree. The parser builds it; the binder then fills in the slots, which are
/// positions in the row that the query runs on.
namespace graph_os::graph {

struct function;
struct match_plan;
struct pattern;

constexpr size_t no_slot = std::numeric_limits<size_t>::max();
constexpr size_t unbounded = std::numeric_limits<size_t>::max();

/// The comments list `operands`.
enum class op : uint8_t {
  literal,
  parameter,
  variable,
  property,       // subject; the key is `name`
  subscript,      // subject, index
  slice,          // list, from, to
  list,           // items
  map,            // a value for each of `names`
  map_projection, // subject, map; `flag` for `.*`
  has_labels,     // subject; all of `names`, or with `flag` any
  is_null,
  negate,
  logical_not,
  logical_and,
  logical_or,
  logical_xor,
  equal,
  not_equal,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  add,
  subtract,
  multiply,
  divide,
  modulo,
  power,
  in,
  starts_with,
  ends_with,
  contains,
  matches,
  call,          // arguments; `flag` for DISTINCT
  aggregate,     // the same
  choice,        // with `flag` a subject; then pairs of WHEN and THEN; then ELSE
  comprehension, // list, condition, result; the variable is `names[0]`
  all,           // list, condition; likewise
  any,
  none,
  single,
  reduce,          // list, start, step; the variables are the item and the accumulator
  pattern_exists,  // the outer variables that `subquery` uses; `flag` if it may declare none
  pattern_count,   // likewise
  pattern_collect, // likewise
};

struct expression {
  op what = op::literal;

  /// Where it starts in the query, in bytes.
  size_t at = 0;

  std::vector<expression> operands;
  std::string name;
  std::vector<std::string> names;
  value constant;
  bool flag = false;
  int height = 1;
  std::shared_ptr<pattern> subquery;

  /// Of a variable, or of the first variable that this declares.
  size_t slot = no_slot;
  const function* callee = nullptr;
};

/// What nodes and relationships in a pattern have in common.
struct element_pattern {
  size_t at = 0;
  std::string variable;

  /// Labels, or relationship types.
  std::vector<std::string> names;
  std::optional<expression> properties;
  size_t slot = no_slot;

  /// Whether the variable was declared before this place.
  bool bound = false;
};

struct node_pattern : element_pattern {
  bool any_label = false;
};

struct edge_pattern : element_pattern {
  direction way = direction::both;
  bool variable_length = false;
  size_t min = 1;
  size_t max = 1;
};

enum class path_choice { every, one_shortest, all_shortest };

struct path_pattern {
  size_t at = 0;
  std::string variable;
  path_choice choice = path_choice::every;
  std::vector<node_pattern> nodes;

  /// One fewer than `nodes`.
  std::vector<edge_pattern> edges;
  size_t slot = no_slot;
};

struct pattern {
  std::vector<path_pattern> paths;
  std::optional<expression> where;

  /// What a pattern comprehension collects.
  std::optional<expression> result;
  std::shared_ptr<const match_plan> plan;
};

struct projection_item {
  expression source;
  std::string name;
  bool aliased = false;
  bool aggregates = false;
  size_t slot = no_slot;
};

struct sort_key {
  expression source;
  bool descending = false;
};

struct projection {
  bool distinct = false;
  bool star = false;
  std::vector<projection_item> items;
  std::vector<sort_key> order;
  std::optional<expression> skip;
  std::optional<expression> limit;
  std::optional<expression> where;

  /// The aggregate calls, which the binder takes out of `items` and `order`.
  std::vector<expression> aggregates;
};

/// One item of SET or REMOVE.
struct assignment {
  enum class form { property, replace, merge, add_labels, remove_labels };

  form what = form::property;
  expression subject;

  /// The property's key, or the labels.
  std::vector<std::string> names;
  expression source;
};

struct clause {
  enum class form { match, unwind, with, result, create, merge, set, erase };

  form what = form::match;
  size_t at = 0;

  /// OPTIONAL MATCH, or DETACH DELETE.
  bool flag = false;
  pattern shape;
  projection output;

  /// What to delete, or the list to unwind into `variable`.
  std::vector<expression> operands;
  std::string variable;
  size_t slot = no_slot;

  /// SET, REMOVE, or MERGE's ON CREATE.
  std::vector<assignment> assignments;
  std::vector<assignment> on_match;

  bool writes() const { return what >= form::create; }
};

struct query {
  /// The sides of UNION.
  std::vector<std::vector<clause>> parts;
  bool union_all = false;
  std::vector<std::string> columns;
  size_t slots = 0;
};

} // namespace graph_os::graph
