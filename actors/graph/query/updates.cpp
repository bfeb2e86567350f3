#include <deque>

#include "actors/graph/functions/operators.hpp"
#include "actors/graph/plan/planner.hpp"
#include "actors/graph/query/stage.hpp"
#include "config/base/crypto.hpp"

namespace graph_os::graph {
namespace {

value new_properties(const element_pattern& element, frame& at, bool merging) {
  const value none(map{});
  const value given = element.properties ? evaluate(*element.properties, at) : none;
  for (const auto& [key, item] : given.as_map())
    if (merging && item.is_null())
      refuse(fault::semantic, "MergeReadOwnWrites", "MERGE cannot match on {}, which is null",
             quote(key));
  return merged(none, given.as_map());
}

void create_path(const path_pattern& path, frame& at, bool merging) {
  for (const node_pattern& wanted : path.nodes) {
    if (wanted.bound)
      continue;
    const value properties = new_properties(wanted, at, merging);
    const value& id = properties["id"];
    at.row[wanted.slot] = at.graph.add(
        {id.is(kind::string) ? id.as_string() : std::string{generated_id_prefix} + random_id(8),
         wanted.names, properties});
  }
  for (size_t i = 0; i < path.edges.size(); ++i) {
    const edge_pattern& wanted = path.edges[i];
    node_key source = at.row[path.nodes[i].slot].as_node();
    node_key target = at.row[path.nodes[i + 1].slot].as_node();
    if (wanted.way == direction::incoming)
      std::swap(source, target);
    at.row[wanted.slot] =
        at.graph.add(source, wanted.names[0], target, new_properties(wanted, at, merging));
  }
  if (path.slot != no_slot)
    bind_path(step_for(path), at);
}

void assign_labels(const assignment& item, node_key key, transaction& graph) {
  node changed = *graph.read(key);
  for (const std::string& label : item.names) {
    if (item.what == assignment::form::remove_labels)
      std::erase(changed.labels, label);
    else if (!changed.has_label(label))
      changed.labels.push_back(label);
  }
  graph.update(key, std::move(changed.labels), changed.properties);
}

map updates_of(const assignment& item, frame& at) {
  const value source = evaluate(item.source, at);
  if (item.what != assignment::form::property)
    return properties_of(at.graph, source).as_map();
  if (source.is(kind::list))
    for (const value& element : source.as_list())
      if (element.is(kind::map))
        refuse(fault::type, "InvalidPropertyType",
               "openCypher forbids SET n.key to a list of maps: write SET n += {{key: ...}}");
  return {{item.names[0], source}};
}

/// `n.id` reads the property first, so two nodes would answer to one id.
void check_id_is_free(node_key key, const value& id, transaction& graph) {
  if (!id.is(kind::string) || equals(graph.read(key)->property("id"), id) == true)
    return;
  if (graph.find(id.as_string()).value_or(key) != key)
    refuse(fault::constraint, "DuplicateId",
           "another node has the id {}, and ids are unique: MATCH that node, or use a property "
           "with another name",
           quote(id.as_string()));
}

void assign(const assignment& item, frame& at) {
  const value subject = evaluate(item.subject, at);
  if (subject.is_null())
    return;
  if (item.what == assignment::form::add_labels || item.what == assignment::form::remove_labels)
    return assign_labels(item, subject.as_node(), at.graph);
  const map updates = updates_of(item, at);
  const value properties = merged(
      item.what == assignment::form::replace ? value(map{}) : properties_of(at.graph, subject),
      updates);
  if (subject.is(kind::edge))
    return at.graph.update(subject.as_edge(), properties);
  check_id_is_free(subject.as_node(), properties["id"], at.graph);
  at.graph.update(subject.as_node(), at.graph.read(subject.as_node())->labels, properties);
}

void assign_all(const std::vector<assignment>& items, frame& at) {
  for (const assignment& item : items)
    assign(item, at);
}

void erase_entity(const value& target, bool detach, transaction& graph) {
  if (target.is(kind::path) || target.is(kind::list)) {
    for (const value& part : target.is(kind::path) ? target.as_path() : target.as_list())
      erase_entity(part, detach, graph);
  } else if (target.is(kind::edge)) {
    graph.remove(target.as_edge());
  } else if (!target.is_null()) {
    if (detach)
      graph.detach(target.as_node());
    graph.remove(target.as_node());
  }
}

/// Takes all its rows before it writes, and writes for all before it passes one on. So no clause
/// sees what a later one changes, and each sees all that earlier ones did.
class write_stage : public stage {
public:
  write_stage(const clause& update, frame& at) : update_{update}, at_{at} {}

  bool take() override {
    hold();
    return true;
  }

  void finish() override {
    for (size_t count = rows_.size(); count > 0; --count) {
      resume();
      write();
    }
    for (bool more = true; more && !rows_.empty(); more = next())
      resume();
  }

private:
  void hold() {
    memory_.add(row_bytes(at_.row));
    rows_.push_back(at_.row);
  }

  void resume() {
    budget::check_time();
    at_.row = std::move(rows_.front());
    rows_.pop_front();
    memory_.release(row_bytes(at_.row));
  }

  void write() {
    if (update_.what == clause::form::merge && merge_with_matches())
      return;
    for (const path_pattern& path : update_.shape.paths)
      create_path(path, at_, update_.what == clause::form::merge);
    assign_all(update_.assignments, at_);
    for (const expression& target : update_.operands)
      erase_entity(evaluate(target, at_), update_.flag, at_.graph);
    hold();
  }

  bool merge_with_matches() {
    const size_t first = rows_.size();
    find_matches(*update_.shape.plan, at_, repeats::count, [&] { return take(); });
    for (size_t i = first; i < rows_.size(); ++i) {
      at_.row = rows_[i];
      assign_all(update_.on_match, at_);
    }
    return rows_.size() > first;
  }

  const clause& update_;
  frame& at_;
  std::deque<list> rows_;
  charge memory_;
};

} // namespace

std::unique_ptr<stage> update_stage(const clause& update, frame& at) {
  return std::make_unique<write_stage>(update, at);
}

} // namespace graph_os::graph
