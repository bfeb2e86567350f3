#include "actors/graph/query/match.hpp"

#include "actors/graph/query/walker.hpp"

namespace graph_os::graph {
namespace {

class matcher {
public:
  matcher(const match_plan& plan, frame& at, repeats repeated, const continuation& done)
      : plan_{plan}, at_{at}, repeated_{repeated}, done_{done} {}

  bool run_from(size_t index) {
    if (index == plan_.steps.size())
      return done_();
    const continuation next = [this, index] { return run_from(index + 1); };
    return std::visit([&](const auto& current) { return run(current, next); }, plan_.steps[index]);
  }

private:
  bool run(const scan_step& scan, const continuation& next) { return scan_nodes(scan, at_, next); }

  bool run(const check_step& check, const continuation& next) {
    const value& held = at_.row[check.slot];
    const bool gone =
        held.is_null() || (check.wanted == kind::node ? at_.graph.removed(held.as_node())
                                                      : at_.graph.removed(held.as_edge()));
    return gone || next();
  }

  bool run(const filter_step& filter, const continuation& next) {
    return !all_hold(filter.conditions, at_) || next();
  }

  bool run(const path_step& path, const continuation& next) {
    bind_path(path, at_);
    return next();
  }

  bool run(const expand_step& expand, const continuation& next) {
    walker walk{expand, at_, used_};
    if (!expand.variable_length)
      return walk.hops(next);
    if (expand.only_ends_matter && repeated_ == repeats::may_be_dropped)
      return walk.ends(next);
    return walk.trails(expand.min, expand.max, next);
  }

  bool run(const shortest_step& search, const continuation& next) {
    walker walk{search.walk, at_, used_};
    return find_shortest(search, walk, at_, next);
  }

  const match_plan& plan_;
  frame& at_;
  repeats repeated_;
  const continuation& done_;
  edge_set used_;
};

} // namespace

bool find_matches(const match_plan& plan, frame& at, repeats repeated, const continuation& next) {
  return matcher{plan, at, repeated, next}.run_from(0);
}

void bind_path(const path_step& path, frame& at) {
  list steps{at.row[path.start]};
  const auto follow = [&](const value& relationship) {
    const node_key reached = relationship.as_edge().other_end(steps.back().as_node());
    steps.push_back(relationship);
    steps.emplace_back(reached);
  };
  for (const size_t slot : path.edges) {
    const value& held = at.row[slot];
    if (held.is(kind::list))
      std::for_each(held.as_list().begin(), held.as_list().end(), follow);
    else
      follow(held);
  }
  at.row[path.slot] = value::path(std::move(steps));
}

} // namespace graph_os::graph
