#include "actors/graph/query/match.hpp"

namespace graph_os::graph {
namespace {

/// Nodes that are in any of these ranges.
using range_union = std::vector<node_range>;

list sought_values(const seek& lookup, frame& at) {
  const value operand = evaluate(lookup.operand, at);
  if (operand.is_null())
    return {};
  const bool several = lookup.what == seek::by::ids || lookup.what == seek::by::one_of;
  return several ? operand.as_list() : list{operand};
}

std::optional<node_range> range_for(const seek& lookup, const value& sought) {
  if (sought.is_null())
    return std::nullopt;
  switch (lookup.what) {
    case seek::by::id:
    case seek::by::ids:
      if (!sought.is(kind::string))
        return std::nullopt;
      return node_range{node_range::by::id, sought.as_string()};
    case seek::by::prefix:
      return starting_with(lookup.names[0], sought);
    case seek::by::at_least:
      return at_least(lookup.names[0], sought);
    case seek::by::at_most:
      return at_most(lookup.names[0], sought);
    default:
      return equal_to(lookup.names[0], sought);
  }
}

range_union ranges_for(const seek& lookup, frame& at) {
  using by = node_range::by;
  range_union ranges;
  if (lookup.what == seek::by::labels || lookup.what == seek::by::edge_types) {
    const by ends = lookup.outgoing ? by::source_of : by::target_of;
    for (const std::string& name : lookup.names)
      ranges.push_back({lookup.what == seek::by::labels ? by::label : ends, name});
    return ranges;
  }
  for (const seek& side : lookup.sides)
    for (node_range& range : ranges_for(side, at))
      ranges.push_back(std::move(range));
  for (const value& sought : sought_values(lookup, at))
    if (auto range = range_for(lookup, sought))
      ranges.push_back(std::move(*range));
  return ranges;
}

/// Makes one range of `n.x > 1 AND n.x < 5`.
bool narrow(range_union& known, const range_union& other) {
  if (known.size() != 1 || other.size() != 1 || known[0].index != node_range::by::entry ||
      other[0].index != node_range::by::entry)
    return false;
  node_range both{node_range::by::entry, std::max(known[0].low, other[0].low),
                  std::min(known[0].high, other[0].high)};
  if (both.low > both.high)
    return false;
  known[0] = std::move(both);
  return true;
}

/// Probes the indexes with a growing cap, so that choosing costs little more than the best scan.
/// The graph keeps no statistics that could go stale.
range_union narrowest(std::vector<range_union> choices, transaction& graph) {
  for (int64_t cap = 8; choices.size() > 1 && cap <= 1 << 15; cap *= 8) {
    for (range_union& choice : choices) {
      int64_t count = 0;
      for (auto range = choice.begin(); range != choice.end() && count < cap; ++range)
        count += graph.estimate(*range, cap - count);
      if (count < cap)
        return std::move(choice);
    }
  }
  return choices.empty() ? range_union(1) : std::move(choices[0]);
}

range_union choose_ranges(const scan_step& scan, frame& at) {
  std::vector<range_union> choices;
  for (const seek& lookup : scan.seeks) {
    range_union ranges = ranges_for(lookup, at);
    if (std::none_of(choices.begin(), choices.end(),
                     [&](range_union& known) { return narrow(known, ranges); }))
      choices.push_back(std::move(ranges));
  }
  return narrowest(std::move(choices), at.graph);
}

} // namespace

bool scan_nodes(const scan_step& scan, frame& at, const continuation& next) {
  const auto offer = [&](node_key key, std::string_view known_label) {
    for (const std::string& label : scan.labels)
      if (label != known_label && !at.graph.read(key)->has_label(label))
        return true;
    at.row[scan.slot] = key;
    return next();
  };
  if (!scan.seeks.empty() && scan.seeks[0].what == seek::by::edge_end) {
    const edge known = evaluate(scan.seeks[0].operand, at).as_edge();
    return offer(known.source, "") && (known.source == known.target || offer(known.target, ""));
  }
  constexpr size_t seen_entry_bytes = 48;
  const range_union ranges = choose_ranges(scan, at);
  std::unordered_set<node_key> seen;
  charge memory;
  return std::all_of(ranges.begin(), ranges.end(), [&](const node_range& range) {
    // Even one range of entries can repeat a node, whose long keys may start alike.
    const bool may_repeat = ranges.size() > 1 || range.index >= node_range::by::entry;
    return at.graph.scan(range, [&](node_key key) {
      if (may_repeat && !seen.insert(key).second)
        return true;
      memory.add(may_repeat ? seen_entry_bytes : 0);
      return offer(key, range.index == node_range::by::label ? range.low : std::string_view{});
    });
  });
}

} // namespace graph_os::graph
