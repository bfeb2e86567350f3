#include <tuple>
#include <utility>

#include "actors/graph/query/walker.hpp"

namespace graph_os::graph {
namespace {

/// One half of a breadth-first search that runs from both ends.
class search_side {
public:
  search_side(node_key origin, bool against) : against_{against}, frontier_{origin} {
    reached_[origin];
  }

  const std::vector<node_key>& frontier() const { return frontier_; }
  size_t depth() const { return depth_; }
  bool has(node_key key) const { return reached_.contains(key); }

  void advance(walker& walk) {
    constexpr size_t arrival_bytes = 96;
    ++depth_;
    for (const node_key from : std::exchange(frontier_, {})) {
      for (value& relationship : walk.choices(from, against_)) {
        const node_key to = relationship.as_edge().other_end(from);
        const auto [entry, first] = reached_.try_emplace(to, arrival{depth_});
        if (first)
          frontier_.push_back(to);
        if (entry->second.depth == depth_) {
          memory_.add(arrival_bytes);
          entry->second.by.push_back(std::move(relationship));
        }
      }
    }
  }

  /// Visits each shortest trail from `start` back to the origin.
  bool trails_from(node_key start, const visitor<list>& visit) const {
    std::vector<std::pair<node_key, size_t>> forks{{start, 0}};
    list trail;
    while (!forks.empty()) {
      budget::check_time();
      const node_key here = forks.back().first;
      const list& ways = reached_.at(here).by;
      trail.resize(forks.size() - 1);
      if (ways.empty() && !visit(trail))
        return false;
      if (const size_t way = forks.back().second++; way < ways.size())
        forks.emplace_back(trail.emplace_back(ways[way]).as_edge().other_end(here), 0);
      else
        forks.pop_back();
    }
    return true;
  }

private:
  struct arrival {
    size_t depth = 0;
    list by;
  };

  bool against_;
  size_t depth_ = 0;
  std::vector<node_key> frontier_;
  std::unordered_map<node_key, arrival> reached_;
  charge memory_;
};

/// Grows the smaller side until the two touch; returns the nodes where they do.
std::vector<node_key> meet(search_side& start, search_side& end, size_t max, walker& walk) {
  for (search_side* grown = &start;;) {
    const search_side& other = grown == &start ? end : start;
    std::vector<node_key> shared;
    std::copy_if(grown->frontier().begin(), grown->frontier().end(), std::back_inserter(shared),
                 [&](node_key key) { return other.has(key); });
    if (!shared.empty() || grown->frontier().empty() || start.depth() + end.depth() >= max)
      return shared;
    grown = start.frontier().size() <= end.frontier().size() ? &start : &end;
    grown->advance(walk);
  }
}

} // namespace

bool find_shortest(const shortest_step& search, walker& walk, frame& at, const continuation& next) {
  const expand_step& step = search.walk;
  search_side start{at.row[step.from].as_node(), false};
  search_side end{at.row[step.to].as_node(), true};
  const std::vector<node_key> middles = meet(start, end, step.max, walk);
  size_t length = start.depth() + end.depth();
  if (middles.empty())
    return true;
  if (length == 0 && step.min > 0)
    refuse(fault::unsupported, "Feature",
           "a shortest path from a node to itself is not supported: add WHERE a <> b, or allow the "
           "empty path with *0..");

  bool found = false;
  bool more = true;
  const continuation candidate = [&] {
    if (search.path)
      bind_path(*search.path, at);
    if (!all_hold(search.conditions, at))
      return true;
    found = true;
    more = next();
    return more && search.all;
  };
  const auto through = [&](node_key middle) {
    return start.trails_from(middle, [&](const list& first_half) {
      return end.trails_from(middle, [&](const list& second_half) {
        list trail(first_half.rbegin(), first_half.rend());
        trail.insert(trail.end(), second_half.begin(), second_half.end());
        return walk.offer(trail, candidate);
      });
    });
  };
  if (length >= step.min)
    std::ignore = std::all_of(middles.begin(), middles.end(), through);

  // When the conditions turn down all of those, the answer is a longer trail, if there is one.
  for (length = std::max(length + 1, step.min); !found && length <= step.max; ++length) {
    walk.trails(length, length, candidate);
    if (walk.deepest() < length)
      break;
  }
  return more;
}

} // namespace graph_os::graph
