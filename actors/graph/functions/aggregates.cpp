#include <cmath>

#include "actors/graph/functions/functions.hpp"
#include "actors/graph/functions/operators.hpp"

namespace graph_os::graph {

std::span<const function> aggregate_functions() {
  static const function all[] = {
      {"count", 1, 1, nullptr, aggregation::count},
      {"sum", 1, 1, nullptr, aggregation::sum},
      {"avg", 1, 1, nullptr, aggregation::average},
      {"min", 1, 1, nullptr, aggregation::min},
      {"max", 1, 1, nullptr, aggregation::max},
      {"collect", 1, 1, nullptr, aggregation::collect},
      {"stdev", 1, 1, nullptr, aggregation::sample_deviation},
      {"stdevp", 1, 1, nullptr, aggregation::population_deviation},
      {"percentiledisc", 2, 2, nullptr, aggregation::discrete_percentile},
      {"percentilecont", 2, 2, nullptr, aggregation::continuous_percentile},
  };
  return all;
}

void accumulator::add(const value& item, const value& percentile, charge& memory) {
  constexpr size_t set_node_bytes = 48;
  if (item.is_null() || (distinct_ && !seen_.insert(item).second))
    return;
  memory.add(distinct_ ? sizeof(value) + set_node_bytes : 0);
  const bool first = ++count_ == 1;
  switch (what_) {
    case aggregation::count:
      return;
    case aggregation::sum:
    case aggregation::average: {
      const bool exact = what_ == aggregation::sum && item.is(kind::integer);
      const value term = exact ? item : value{item.as_number()};
      current_ = first ? term : apply(op::add, current_, term);
      return;
    }
    case aggregation::min:
    case aggregation::max:
      if (first || (order(item, current_) < 0) == (what_ == aggregation::min))
        current_ = item;
      return;
    case aggregation::discrete_percentile:
    case aggregation::continuous_percentile:
      if (!(percentile.as_number() >= 0 && percentile.as_number() <= 1))
        refuse(fault::argument, "NumberOutOfRange", "a percentile lies between 0 and 1");
      current_ = percentile;
      [[fallthrough]];
    default:
      memory.add(sizeof(value));
      items_.push_back(item);
  }
}

value accumulator::finish() {
  switch (what_) {
    case aggregation::count:
      return count_;
    case aggregation::sum:
      return count_ == 0 ? value{int64_t{0}} : current_;
    case aggregation::average:
      return apply(op::divide, current_, count_);
    case aggregation::collect:
      return value(std::move(items_));
    case aggregation::sample_deviation:
    case aggregation::population_deviation:
      return deviation();
    case aggregation::discrete_percentile:
    case aggregation::continuous_percentile:
      return percentile();
    default:
      return current_;
  }
}

value accumulator::deviation() const {
  const auto count = static_cast<double>(count_);
  double mean = 0;
  for (const value& item : items_)
    mean += item.as_number() / count;
  double squares = 0;
  for (const value& item : items_)
    squares += std::pow(item.as_number() - mean, 2);
  const double freedom = what_ == aggregation::sample_deviation ? count - 1 : count;
  return count_ < 2 ? 0.0 : std::sqrt(squares / freedom);
}

value accumulator::percentile() {
  if (items_.empty())
    return {};
  std::sort(items_.begin(), items_.end(), in_order{});
  const auto count = static_cast<double>(count_);
  const auto at = [&](double position) { return items_[static_cast<size_t>(position)]; };
  if (what_ == aggregation::discrete_percentile)
    return at(std::max(0.0, std::ceil(current_.as_number() * count) - 1));
  const double position = current_.as_number() * (count - 1);
  const double below = at(position).as_number();
  return below + (position - std::floor(position)) * (at(std::ceil(position)).as_number() - below);
}

} // namespace graph_os::graph
