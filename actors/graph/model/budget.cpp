#include "actors/graph/model/budget.hpp"

#include <algorithm>
#include <ctime>

#include "actors/graph/model/problem.hpp"

namespace graph_os::graph {
namespace {

thread_local const budget* current_budget = nullptr;
thread_local int64_t bytes_held = 0;

/// Several times cheaper to read than `steady_clock`, and right to a few milliseconds.
std::chrono::nanoseconds coarse_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

} // namespace

budget::budget(const limits& allowed)
    : allowed_{allowed},
      deadline_{coarse_now() + allowed.time},
      held_before_{bytes_held},
      outer_{current_budget} {
  current_budget = this;
}

budget::~budget() {
  current_budget = outer_;
}

bool budget::out_of_time() {
  const budget* self = current_budget;
  return self != nullptr && (coarse_now() > self->deadline_ ||
                             (self->allowed_.cancelled && self->allowed_.cancelled()));
}

void budget::check_time() {
  if (out_of_time())
    refuse(fault::timeout, "TimeBudget",
           "stopped at its time budget of {:g} s: narrow the pattern, bound variable-length paths "
           "(*1..3) or add LIMIT",
           std::chrono::duration<double>{current_budget->allowed_.time}.count());
}

void budget::check_size(size_t bytes) {
  if (current_budget != nullptr && bytes > current_budget->allowed_.memory)
    refuse(fault::too_large, "MemoryBudget",
           "stopped at its memory budget of {} MiB: return or collect less, or add LIMIT",
           current_budget->allowed_.memory >> 20);
}

void budget::check_room(size_t bytes) {
  if (current_budget != nullptr)
    check_size(bytes + std::max<int64_t>(0, bytes_held - current_budget->held_before_));
}

void charge::add(size_t bytes) {
  budget::check_room(bytes);
  bytes_ += bytes;
  bytes_held += static_cast<int64_t>(bytes);
}

void charge::release(size_t bytes) {
  bytes_ -= bytes;
  bytes_held -= static_cast<int64_t>(bytes);
}

} // namespace graph_os::graph
