#include "actors/graph/query/walker.hpp"

#include <deque>
#include <utility>

#include "actors/graph/functions/operators.hpp"

namespace graph_os::graph {
namespace {

bool fits(const edge& candidate, node_key from, const edge_filter& wanted) {
  const bool attached = (wanted.way != direction::incoming && candidate.source == from) ||
                        (wanted.way != direction::outgoing && candidate.target == from);
  return attached && (!wanted.other_end || candidate.other_end(from) == wanted.other_end) &&
         (wanted.types.empty() || std::find(wanted.types.begin(), wanted.types.end(),
                                            candidate.type) != wanted.types.end());
}

} // namespace

bool walker::passes(const edge& candidate, node_key reached) {
  return !used_.contains(candidate.key) &&
         std::all_of(step_.tests.begin(), step_.tests.end(), [&](const element_test& test) {
           at_.row[test.slot] = test.on_nodes ? value{reached} : value{candidate};
           return to_truth(evaluate(test.condition, at_)) == test.wanted;
         });
}

bool walker::hops(const continuation& next) {
  const node_key from = at_.row[step_.from].as_node();
  edge_filter wanted{step_.way, step_.types};
  if (step_.to_bound)
    wanted.other_end = at_.row[step_.to].as_node();
  const auto take = [&](const edge& found) {
    if (!passes(found, found.other_end(from)))
      return true;
    at_.row[step_.edge] = found;
    at_.row[step_.to] = found.other_end(from);
    used_.insert(found.key);
    const bool more = next();
    used_.erase(found.key);
    return more;
  };
  if (!step_.edge_bound)
    return at_.graph.expand(from, wanted, take);
  const edge known = at_.row[step_.edge].as_edge();
  return !fits(known, from, wanted) || take(known);
}

list walker::choices(node_key from, bool against) {
  list found;
  at_.graph.expand(from, {against ? opposite(step_.way) : step_.way, step_.types},
                   [&](const edge& candidate) {
                     if (passes(candidate, candidate.other_end(from)))
                       found.emplace_back(candidate);
                     return true;
                   });
  return found;
}

bool walker::bind(const list& trail, node_key reached, const continuation& next) {
  if (step_.to_bound && at_.row[step_.to].as_node() != reached)
    return true;
  at_.row[step_.to] = reached;
  if (!step_.variable_length)
    at_.row[step_.edge] = trail[0];
  else if (step_.edges_used)
    at_.row[step_.edge] = value(step_.backwards ? list(trail.rbegin(), trail.rend()) : trail);
  return next();
}

bool walker::offer(const list& trail, const continuation& next) {
  for (const value& relationship : trail)
    used_.insert(relationship.as_edge().key);
  const bool more = bind(trail, at_.row[step_.to].as_node(), next);
  for (const value& relationship : trail)
    used_.erase(relationship.as_edge().key);
  return more;
}

bool walker::ends(const continuation& next) {
  struct arrival {
    size_t depth = 0;

    /// The relationship by which the search left the start.
    int64_t branch = 0;
  };
  constexpr size_t arrival_bytes = 80;
  const node_key start = at_.row[step_.from].as_node();
  std::unordered_map<node_key, arrival> reached{{start, {}}};
  std::deque<node_key> waiting{start};
  charge memory;
  bool start_bound = step_.min == 0;
  if (start_bound && !bind({}, start, next))
    return false;
  for (; !waiting.empty() && reached[waiting[0]].depth < step_.max; waiting.pop_front()) {
    const arrival here = reached[waiting[0]];
    for (const value& way : choices(waiting[0])) {
      const node_key to = way.as_edge().other_end(waiting[0]);
      const int64_t branch = here.depth == 0 ? way.as_edge().key : here.branch;
      const auto [there, fresh] = reached.try_emplace(to, arrival{here.depth + 1, branch});
      if (fresh) {
        memory.add(arrival_bytes);
        waiting.push_back(to);
      }
      // With no direction, a trail returns to the start wherever two branches touch.
      const bool returns = step_.way != direction::both ? to == start
                           : to == start ? here.depth == 0 || way.as_edge().key != branch
                                         : there->second.branch != branch &&
                                               here.depth + there->second.depth < step_.max;
      if ((fresh || (returns && !std::exchange(start_bound, true))) &&
          !bind({}, fresh ? to : start, next))
        return false;
    }
  }
  return true;
}

bool walker::trails(size_t min, size_t max, const continuation& next) {
  struct fork {
    node_key node;
    list untried;
  };
  std::vector<fork> forks;
  list trail;
  bool more = true;
  const auto arrive = [&](node_key reached) {
    budget::check_time();
    deepest_ = std::max(deepest_, trail.size());
    if (trail.size() >= min)
      more = bind(trail, reached, next);
    forks.push_back({reached, more && trail.size() < max ? choices(reached) : list{}});
    std::reverse(forks.back().untried.begin(), forks.back().untried.end());
  };
  arrive(at_.row[step_.from].as_node());
  while (!forks.empty()) {
    if (fork& last = forks.back(); more && !last.untried.empty()) {
      trail.push_back(std::move(last.untried.back()));
      last.untried.pop_back();
      used_.insert(trail.back().as_edge().key);
      arrive(trail.back().as_edge().other_end(last.node));
      continue;
    }
    forks.pop_back();
    if (!trail.empty()) {
      used_.erase(trail.back().as_edge().key);
      trail.pop_back();
    }
  }
  return more;
}

} // namespace graph_os::graph
