#pragma once

#include <filesystem>

#include "actors/storage/lazy_store.hpp"
#include "actors/tasks/progress.hpp"
#include "config/base/crypto.hpp"

namespace graph_os::tasks {

/// A task, its cards, its log and its results are kept this long after it has ended.
inline constexpr duration task_retention = std::chrono::days{30};

struct new_task {
  std::string id;
  caller_ptr submitter;
  wire::payload plan;
  progress state;
  timestamp authority_until;
};

/// What a runner needs to go on.
struct loaded_task {
  wire::payload plan;
  progress state;
  orders asked;

  /// The results so far of the current stage's writes.
  std::vector<wire::payload> results;
};

/// One step of a task, stored in one transaction.
struct task_change {
  progress state;

  /// JSON objects. Cards are by the index of their stage.
  std::vector<std::string> log;
  std::map<size_t, std::string> cards;

  /// The result of the write that has just ended.
  wire::payload result;

  /// Whether the order about an unknown write has been carried out.
  bool unknown_settled = false;

  /// Stored with the state, so that the step can be repeated after a commit of unknown outcome.
  std::string id = random_id(8);
};

struct task_summary {
  std::string id;
  principal owner;
  std::string title;
  timestamp created;
  std::optional<timestamp> ended;
  timestamp authority_until;
  progress state;
};

/// Tasks in SQL. A task has one runner, and only that runner's changes are stored. Blocks, and
/// throws `storage::failure`.
class task_store {
public:
  static storage::store schema();

  /// What a process that has this catalog file calls its fleet.
  static std::string fleet_of(const std::filesystem::path& catalog);

  /// A process takes over only tasks that were submitted to the same `fleet`.
  task_store(storage::engine_ptr engine, std::string fleet);

  bool exists() const;

  /// Fails when too many tasks are unfinished.
  expected<void> add(const new_task& task, timestamp now);

  /// Nothing when the task is no longer this runner's.
  std::optional<loaded_task> load(const std::string& id);
  std::optional<orders> read_orders(const std::string& id);
  std::optional<orders> save(const std::string& id, const task_change& change, timestamp now);

  struct takeover {
    std::vector<std::string> adopted;

    /// Whether live processes run other tasks, which may need a runner later.
    bool others_running = false;
  };

  /// On a shared engine a runner counts as dead only when its hold has been free for a while, as
  /// a restart of the server frees those of the living too.
  takeover adopt_orphans(instant now);

  /// This runner's unfinished tasks, once every commit that was under way has ended.
  std::vector<std::string> own_tasks();

  /// Whether the task is `owner`'s and has not ended.
  bool order_cancel(const principal& owner, std::string_view id);
  bool order_resume(const caller& owner, std::string_view id, std::string_view unknown_write,
                    timestamp authority_until);

  /// Newest first. Without an `owner`, everyone's; with an `id`, that one alone.
  std::vector<task_summary> list(const principal* owner, std::string_view id, size_t skip,
                                 size_t most);

  /// JSON objects, oldest first.
  std::vector<std::string> cards(std::string_view id);
  std::vector<std::string> log(std::string_view id);

  /// Up to 100 tasks that have outlived `task_retention`.
  std::vector<task_summary> expired(timestamp now);
  void remove(std::string_view id);

  /// This store's name as a runner. It is held from first use until the store is destroyed.
  const std::string& runner();

private:
  storage::engine_ptr engine_;
  storage::lazy_store db_;
  std::string fleet_;
  std::string runner_;
  std::shared_ptr<void> presence_;

  /// The runners whose holds were free at the last look, and since when.
  std::map<std::string, instant> absent_;
};

} // namespace graph_os::tasks
