#include <unordered_map>

#include "actors/graph/functions/functions.hpp"
#include "actors/graph/query/stage.hpp"

namespace graph_os::graph {
namespace {

constexpr size_t table_entry_bytes = 64;

/// Computes the items that aggregate, or those that do not; returns their values.
list compute_items(const projection& output, frame& at, bool aggregates) {
  list values;
  for (const projection_item& item : output.items)
    if (item.aggregates == aggregates)
      values.push_back(at.row[item.slot] = evaluate(item.source, at));
  return values;
}

class project_stage : public stage {
public:
  project_stage(const projection& output, frame& at) : output_{output}, at_{at} {}

  bool take() override {
    list values = compute_items(output_, at_, false);
    if (output_.distinct) {
      const size_t bytes = row_bytes(values) + table_entry_bytes;
      if (!seen_.insert(std::move(values)).second)
        return true;
      memory_.add(bytes);
    }
    return next();
  }

private:
  const projection& output_;
  frame& at_;
  distinct_set<list> seen_;
  charge memory_;
};

class group_stage : public stage {
public:
  group_stage(const projection& output, frame& at) : output_{output}, at_{at} {
    // With nothing to group by there is one group, even of no rows.
    if (std::all_of(output.items.begin(), output.items.end(),
                    [](const projection_item& item) { return item.aggregates; }))
      group_of({});
  }

  bool take() override {
    std::vector<accumulator>& group = group_of(compute_items(output_, at_, false));
    for (size_t i = 0; i < group.size(); ++i) {
      const std::vector<expression>& operands = output_.aggregates[i].operands;
      group[i].add(evaluate(operands[0], at_),
                   operands.size() > 1 ? evaluate(operands[1], at_) : value{}, memory_);
    }
    return true;
  }

  void finish() override {
    for (const auto& group : arrivals_) {
      auto key = group->first.begin();
      for (const projection_item& item : output_.items)
        if (!item.aggregates)
          at_.row[item.slot] = *key++;
      for (size_t i = 0; i < group->second.size(); ++i)
        at_.row[output_.aggregates[i].slot] = group->second[i].finish();
      compute_items(output_, at_, true);
      if (!next())
        return;
    }
  }

private:
  using groups = std::unordered_map<list, std::vector<accumulator>, alike, alike>;

  std::vector<accumulator>& group_of(list key) {
    const auto [entry, first] = groups_.try_emplace(std::move(key));
    if (first) {
      memory_.add(row_bytes(entry->first) + table_entry_bytes +
                  output_.aggregates.size() * sizeof(accumulator));
      entry->second.reserve(output_.aggregates.size());
      for (const expression& call : output_.aggregates)
        entry->second.emplace_back(call.callee->aggregates, call.flag);
      arrivals_.push_back(&*entry);
    }
    return entry->second;
  }

  const projection& output_;
  frame& at_;
  groups groups_;

  /// Groups leave in the order they came, so that an earlier ORDER BY still shows.
  std::vector<groups::value_type*> arrivals_;
  charge memory_;
};

/// Holds the rows, each with its sort keys appended, and never many more than LIMIT will take.
class sort_stage : public stage {
public:
  sort_stage(const projection& output, frame& at, size_t wanted)
      : keys_{output.order}, at_{at}, wanted_{wanted} {}

  bool take() override {
    list entry;
    entry.reserve(at_.row.size() + keys_.size());
    entry = at_.row;
    for (const sort_key& key : keys_)
      entry.push_back(evaluate(key.source, at_));
    memory_.add(row_bytes(entry));
    rows_.push_back(std::move(entry));
    if (rows_.size() > 64 && rows_.size() / 2 > wanted_)
      sort_and_cut();
    return true;
  }

  void finish() override {
    sort_and_cut();
    for (list& entry : rows_) {
      entry.resize(at_.row.size());
      at_.row = std::move(entry);
      if (!next())
        return;
    }
  }

private:
  void sort_and_cut() {
    std::stable_sort(rows_.begin(), rows_.end(), [&](const list& a, const list& b) {
      budget::check_time();
      for (size_t i = 0, slot = at_.row.size(); i < keys_.size(); ++i, ++slot)
        if (const auto result = order(a[slot], b[slot]); result != 0)
          return (result < 0) != keys_[i].descending;
      return false;
    });
    for (; rows_.size() > wanted_; rows_.pop_back())
      memory_.release(row_bytes(rows_.back()));
  }

  const std::vector<sort_key>& keys_;
  frame& at_;
  size_t wanted_;
  std::vector<list> rows_;
  charge memory_;
};

/// SKIP, LIMIT, and the WHERE of a WITH, in that order.
class window_stage : public stage {
public:
  window_stage(const projection& output, frame& at, size_t skip, size_t end)
      : where_{output.where}, at_{at}, skip_{skip}, end_{end} {}

  bool take() override {
    if (seen_ >= end_)
      return false;
    const bool passes = seen_++ >= skip_ && (!where_ || holds(*where_, at_));
    return (!passes || next()) && seen_ < end_;
  }

private:
  const std::optional<expression>& where_;
  frame& at_;
  size_t skip_;
  size_t end_;
  size_t seen_ = 0;
};

size_t row_count(const std::optional<expression>& count, frame& at, size_t otherwise) {
  if (!count)
    return otherwise;
  const value number = evaluate(*count, at);
  if (!number.is(kind::integer))
    refuse(fault::syntax, "InvalidArgumentType", "SKIP and LIMIT take an integer, not {}",
           to_string(number.type()));
  if (number.as_integer() < 0)
    refuse(fault::syntax, "NegativeIntegerArgument", "SKIP and LIMIT cannot be negative");
  return static_cast<size_t>(number.as_integer());
}

} // namespace

void add_projection(pipeline& stages, const projection& output, frame& at) {
  const size_t skip = row_count(output.skip, at, 0);
  const size_t end = skip + row_count(output.limit, at, INT64_MAX);
  if (output.aggregates.empty())
    stages.push_back(std::make_unique<project_stage>(output, at));
  else
    stages.push_back(std::make_unique<group_stage>(output, at));
  if (!output.order.empty())
    stages.push_back(std::make_unique<sort_stage>(output, at, end));
  if (output.skip || output.limit || output.where)
    stages.push_back(std::make_unique<window_stage>(output, at, skip, end));
}

} // namespace graph_os::graph
