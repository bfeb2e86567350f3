#pragma once

#include "actors/interfaces/catalog.hpp"
#include "actors/interfaces/results.hpp"
#include "actors/interfaces/session.hpp"

namespace graph_os {
namespace tasks {
class task_store;
struct new_task;
} // namespace tasks

/// Runs SQL on the keeper's thread. The work answers whoever waits for it.
struct use_task_store {
  callback<tasks::task_store&> work;
};

/// Stores a confirmed task, and starts it.
struct add_task {
  std::shared_ptr<const tasks::new_task> task;
  answer<void> added;
};

/// The store has new orders for a task, or someone has asked about one that may have no runner.
struct task_touched {
  std::string id;
};

/// Answers once every task of this process has stopped at a point from which it can go on.
struct halt_tasks {
  /// Whether each first runs until it ends or waits for a person.
  bool let_finish = false;
  answer<void> halted;
};

/// Runs one task, from wherever the store says that it is.
using task_actor = actor<task_touched, halt_tasks>;

/// A task's actor has nothing more to do in this process.
struct task_left {
  std::string id;
  task_actor runner;
};

/// Owns the task store and a task actor for each unfinished task of this process.
using task_keeper = actor<use_task_store, add_task, task_touched, task_left, halt_tasks>;

/// What tasks run through. It is published once the sessions exist, which need the task tools
/// first.
struct task_services {
  std::shared_ptr<session_source> sessions;
  published<catalog_snapshot> snapshots;
  approvals_actor approvals;
  results_actor results;

  /// Whether to take over the tasks of processes that have died, as a serving process does.
  bool adopts = false;
};

} // namespace graph_os
