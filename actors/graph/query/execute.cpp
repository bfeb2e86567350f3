#include "actors/graph/query/execute.hpp"

#include "actors/graph/functions/functions.hpp"
#include "actors/graph/plan/trees.hpp"
#include "actors/graph/query/stage.hpp"

namespace graph_os::graph {
namespace {

/// Whether a clause gives the same result however often each of its rows comes.
repeats repeats_before(const clause& following) {
  const projection& output = following.output;
  const bool counts =
      std::any_of(output.aggregates.begin(), output.aggregates.end(), [](auto& call) {
        const aggregation what = call.callee->aggregates;
        return !call.flag && what != aggregation::min && what != aggregation::max;
      });
  const bool random = std::any_of(output.items.begin(), output.items.end(),
                                  [](auto& item) { return is_volatile(item.source); });
  const bool merges_rows = output.distinct || !output.aggregates.empty();
  return merges_rows && !counts && !random ? repeats::may_be_dropped : repeats::count;
}

class match_stage : public stage {
public:
  match_stage(const clause& match, frame& at, repeats repeated)
      : match_{match}, at_{at}, repeated_{repeated} {}

  bool take() override {
    const match_plan& plan = *match_.shape.plan;
    bool matched = false;
    const bool more = find_matches(plan, at_, repeated_, [&] {
      matched = true;
      return next();
    });
    if (matched || !match_.flag)
      return more;
    for (const size_t slot : plan.declared)
      at_.row[slot] = {};
    return next();
  }

private:
  const clause& match_;
  frame& at_;
  repeats repeated_;
};

class unwind_stage : public stage {
public:
  unwind_stage(const clause& unwind, frame& at) : unwind_{unwind}, at_{at} {}

  bool take() override {
    const value source = evaluate(unwind_.operands[0], at_);
    const auto pass_on = [&](const value& item) {
      budget::check_time();
      at_.row[unwind_.slot] = item;
      return next();
    };
    if (!source.is(kind::list))
      return source.is_null() || pass_on(source);
    return std::all_of(source.as_list().begin(), source.as_list().end(), pass_on);
  }

private:
  const clause& unwind_;
  frame& at_;
};

void run_part(const std::vector<clause>& part, frame& at, const continuation& emit) {
  pipeline stages;
  for (const clause& step : part) {
    if (step.writes())
      stages.push_back(update_stage(step, at));
    else if (step.what == clause::form::match)
      stages.push_back(std::make_unique<match_stage>(step, at, repeats_before(*std::next(&step))));
    else if (step.what == clause::form::unwind)
      stages.push_back(std::make_unique<unwind_stage>(step, at));
    else
      add_projection(stages, step.output, at);
  }
  for (size_t i = 0; i + 1 < stages.size(); ++i)
    stages[i]->next = [following = stages[i + 1].get()] { return following->take(); };
  stages.back()->next = emit;
  stages.front()->take();
  for (std::unique_ptr<stage>& current : stages) {
    current->finish();
    current.reset();
  }
}

void check_read_only(const query& whole) {
  for (const std::vector<clause>& part : whole.parts)
    if (std::any_of(part.begin(), part.end(), std::mem_fn(&clause::writes)))
      refuse(fault::semantic, "ReadOnly",
             "this query writes: run it through graph_write with the action \"cypher\"");
}

} // namespace

std::vector<std::string> execute(transaction& graph, std::string_view cypher, const map& parameters,
                                 const std::function<void(const list&)>& each_row) {
  const query whole = compile(cypher, parameters);
  if (!graph.can_write())
    check_read_only(whole);
  frame at{graph, list(whole.slots)};
  const bool distinct = whole.parts.size() > 1 && !whole.union_all;
  distinct_set<list> seen;
  charge memory;
  for (const std::vector<clause>& part : whole.parts) {
    run_part(part, at, [&] {
      list values;
      for (const projection_item& item : part.back().output.items)
        values.push_back(at.row[item.slot]);
      if (values.empty() || (distinct && !seen.insert(values).second))
        return true;
      memory.add(distinct ? 2 * row_bytes(values) : 0);
      each_row(values);
      return true;
    });
  }
  return whole.columns;
}

} // namespace graph_os::graph
