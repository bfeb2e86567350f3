#include "actors/graph/plan/planner.hpp"

#include <climits>

#include "actors/graph/plan/conditions.hpp"
#include "actors/graph/plan/trees.hpp"

namespace graph_os::graph {
namespace {

/// Lower promises fewer nodes.
int cost_of(const seek& lookup) {
  switch (lookup.what) {
    case seek::by::id:
    case seek::by::edge_end:
      return 0;
    case seek::by::equal:
      return lookup.names[0] == "id" ? 0 : 2;
    case seek::by::ids:
      return 1;
    case seek::by::one_of:
      return lookup.names[0] == "id" ? 1 : 3;
    case seek::by::prefix:
    case seek::by::at_least:
    case seek::by::at_most:
      return 4;
    case seek::by::labels:
      return 5;
    case seek::by::either:
      return std::max({1, cost_of(lookup.sides[0]), cost_of(lookup.sides[1])});
    default:
      return 6;
  }
}

class planner {
public:
  planner(const pattern& shape, size_t& slots) : slots_{slots} {
    for (expression& test : conditions_of(shape, slots))
      add_condition(std::move(test));
    for_each_element(shape, [&](const element_pattern& element) {
      if (!element.bound)
        plan_.declared.insert(element.slot);
    });
    for (const path_pattern& path : shape.paths) {
      if (path.slot != no_slot) {
        plan_.declared.insert(path.slot);
        paths_.push_back(&path);
      }
      for (size_t i = 0; i < path.edges.size(); ++i)
        (path.choice == path_choice::every ? hops_ : shortest_).push_back({&path, i});
      for (const node_pattern& node : path.nodes)
        nodes_.push_back(node.slot);
    }
    unbound_ = plan_.declared;
    lone_hop_ =
        hops_.size() == 1 && shortest_.empty() && !(shape.where && is_volatile(*shape.where));
  }

  match_plan run() && {
    check_earlier_variables();
    add_ready_steps();
    while (expand() || scan())
      add_ready_steps();
    for (const hop& next : shortest_) {
      add_shortest(next);
      add_ready_steps();
    }
    // What is left is random, and must be drawn once for each whole match.
    for (condition& rest : conditions_)
      rest.random = false;
    add_ready_steps();
    return std::move(plan_);
  }

private:
  struct hop {
    const path_pattern* path;
    size_t index;

    const edge_pattern& edge() const { return path->edges[index]; }
    size_t left() const { return path->nodes[index].slot; }
    size_t right() const { return path->nodes[index + 1].slot; }
  };

  struct condition {
    expression test;
    std::set<size_t> reads;
    bool random;
  };

  void add_condition(expression test) {
    auto reads = slots_read(test);
    const bool random = is_volatile(test);
    conditions_.push_back({std::move(test), std::move(reads), random});
  }

  bool is_bound(size_t slot) const { return !unbound_.contains(slot); }

  bool all_bound(const std::set<size_t>& slots) const {
    return std::all_of(slots.begin(), slots.end(), [&](size_t slot) { return is_bound(slot); });
  }

  readiness ready() const {
    return [this](const expression& e) { return all_bound(slots_read(e)) && !is_volatile(e); };
  }

  std::vector<expression> take_ready_conditions() {
    std::vector<expression> taken;
    std::erase_if(conditions_, [&](const condition& next) {
      const bool ready = !next.random && all_bound(next.reads);
      if (ready)
        taken.push_back(next.test);
      return ready;
    });
    return taken;
  }

  void add_filter(std::vector<expression> tests) {
    if (!tests.empty())
      plan_.steps.emplace_back(filter_step{std::move(tests)});
  }

  void check_earlier_variables() {
    for (const size_t slot : std::set(nodes_.begin(), nodes_.end()))
      if (is_bound(slot))
        plan_.steps.emplace_back(check_step{slot, kind::node});
    for (const hop& next : hops_)
      if (next.edge().bound && !next.edge().variable_length)
        plan_.steps.emplace_back(check_step{next.edge().slot, kind::edge});
  }

  void add_ready_steps() {
    budget::check_time();
    std::erase_if(paths_, [&](const path_pattern* path) {
      const auto pending = [&](const hop& next) { return next.path == path; };
      if (path->choice != path_choice::every || !is_bound(path->nodes[0].slot) ||
          std::any_of(hops_.begin(), hops_.end(), pending))
        return false;
      plan_.steps.emplace_back(step_for(*path));
      unbound_.erase(path->slot);
      return true;
    });
    add_filter(take_ready_conditions());
  }

  expand_step walk_for(const hop& next, bool backwards) const {
    const edge_pattern& edge = next.edge();
    const size_t to = backwards ? next.left() : next.right();
    expand_step walk{.from = backwards ? next.right() : next.left(),
                     .edge = edge.slot,
                     .to = to,
                     .edge_bound = edge.bound,
                     .to_bound = is_bound(to),
                     .way = backwards ? opposite(edge.way) : edge.way,
                     .types = edge.names,
                     .variable_length = edge.variable_length,
                     .min = edge.min,
                     .max = edge.max,
                     .backwards = backwards};
    walk.edges_used = !edge.variable.empty() || edge.properties || next.path->slot != no_slot;
    walk.only_ends_matter = lone_hop_ && !walk.edges_used && edge.min <= 1;
    for (const condition& candidate : conditions_)
      if (auto test = element_test_for(candidate.test, edge.variable_length ? edge.slot : no_slot,
                                       next.path->slot, ready()))
        walk.tests.push_back(std::move(*test));
    return walk;
  }

  /// Of the hops that touch a bound node, takes one that closes a cycle, else a short one.
  bool expand() {
    const auto cost = [&](const hop& next) {
      const int bound_ends = int{is_bound(next.left())} + int{is_bound(next.right())};
      return bound_ends == 0 ? INT_MAX : 2 * int{next.edge().variable_length} - bound_ends;
    };
    const auto best = std::min_element(
        hops_.begin(), hops_.end(), [&](const hop& a, const hop& b) { return cost(a) < cost(b); });
    if (best == hops_.end() || cost(*best) == INT_MAX)
      return false;
    expand_step walk = walk_for(*best, !is_bound(best->left()));
    hops_.erase(best);
    unbound_.erase(walk.edge);
    unbound_.erase(walk.to);
    if (walk.edge_bound && walk.variable_length) {
      add_condition({op::equal, 0, {variable_at(walk.edge), variable_at(slots_)}});
      walk.edge = slots_++;
      walk.edge_bound = false;
    }
    plan_.steps.emplace_back(std::move(walk));
    return true;
  }

  std::vector<seek> seeks_for(size_t slot) const {
    budget::check_time();
    std::vector<seek> seeks;
    for (const condition& candidate : conditions_)
      if (candidate.reads.contains(slot))
        if (auto found = seek_for(candidate.test, slot, ready()))
          seeks.push_back(std::move(*found));
    for (const hop& next : hops_) {
      const edge_pattern& edge = next.edge();
      if (next.left() != slot && next.right() != slot)
        continue;
      if (edge.bound && !edge.variable_length)
        seeks.push_back({seek::by::edge_end, {}, variable_at(edge.slot)});
      else if (!edge.names.empty() && edge.min > 0 && edge.way != direction::both)
        seeks.push_back({seek::by::edge_types,
                         edge.names,
                         {},
                         (next.left() == slot) == (edge.way == direction::outgoing)});
    }
    std::stable_sort(seeks.begin(), seeks.end(),
                     [](const seek& a, const seek& b) { return cost_of(a) < cost_of(b); });
    return seeks;
  }

  bool scan() {
    scan_step best;
    int best_cost = INT_MAX;
    for (const size_t slot : nodes_) {
      if (is_bound(slot) || best_cost == 0)
        continue;
      auto seeks = seeks_for(slot);
      if (const int cost = seeks.empty() ? INT_MAX - 1 : cost_of(seeks[0]); cost < best_cost) {
        best = {slot, std::move(seeks)};
        best_cost = cost;
      }
    }
    if (best.slot == no_slot)
      return false;
    // Nothing finds fewer nodes than an id does, so there is no need to try the rest.
    if (best_cost == 0)
      best.seeks.resize(1);
    std::erase_if(conditions_, [&](const condition& next) {
      const expression& test = next.test;
      if (test.what != op::has_labels || test.flag ||
          !same(test.operands[0], variable_at(best.slot)))
        return false;
      best.labels.insert(best.labels.end(), test.names.begin(), test.names.end());
      return true;
    });
    unbound_.erase(best.slot);
    plan_.steps.emplace_back(std::move(best));
    return true;
  }

  void add_shortest(const hop& next) {
    shortest_step search{walk_for(next, false), next.path->choice == path_choice::all_shortest};
    if (next.path->slot != no_slot)
      search.path = step_for(*next.path);
    unbound_.erase(next.edge().slot);
    unbound_.erase(next.path->slot);
    search.conditions = take_ready_conditions();
    plan_.steps.emplace_back(std::move(search));
  }

  size_t& slots_;
  match_plan plan_;
  std::set<size_t> unbound_;
  std::vector<size_t> nodes_;
  std::vector<hop> hops_;
  std::vector<hop> shortest_;
  std::vector<const path_pattern*> paths_;
  std::vector<condition> conditions_;
  bool lone_hop_ = false;
};

} // namespace

path_step step_for(const path_pattern& path) {
  path_step result{path.slot, path.nodes[0].slot};
  for (const edge_pattern& edge : path.edges)
    result.edges.push_back(edge.slot);
  return result;
}

std::shared_ptr<const match_plan> plan_match(const pattern& shape, size_t& slots) {
  return std::make_shared<const match_plan>(planner{shape, slots}.run());
}

} // namespace graph_os::graph
