#include <utility>

#include "actors/runtime/spawn.hpp"
#include "actors/storage/unknown_outcome.hpp"
#include "actors/tasks/runner.hpp"
#include "actors/tasks/tasks.hpp"

namespace graph_os {
namespace {

/// How soon a process notices that the runner of another task has died.
constexpr duration orphan_watch = std::chrono::seconds{2};

class keeper : public actor_state<task_keeper> {
public:
  static constexpr std::string_view kind = "tasks";

  keeper(actor_context context, storage::engine_ptr engine, std::string fleet,
         published<task_services> services, size_t largest_output)
      : actor_state{std::move(context)},
        shared_engine_{engine->speaks() != storage::dialect::sqlite},
        store_{std::move(engine), std::move(fleet)},
        services_{std::move(services)},
        largest_output_{largest_output},
        services_watch_{services_.watch(listener([this] { look_around(); }))} {
    later([this] { look_around(); });
  }

  void handle(use_task_store& ask) { ask.work(store_); }

  void handle(add_task& ask) {
    auto added = storage::attempt([&] {
                   return store_.add(*ask.task, system().wall_time());
                 }).and_then([](auto inner) { return inner; });
    if (added)
      run(ask.task->id);
    else
      note_doubt(added.error());
    ask.added.deliver(added);
    purge();
  }

  void handle(task_touched& told) {
    if (auto found = running_.find(told.id); found != running_.end())
      found->second.send(told);
    else
      look_around();
  }

  void handle(task_left& told) {
    if (auto found = running_.find(told.id);
        found != running_.end() && found->second == told.runner)
      running_.erase(found);
    if (running_.empty())
      halted_.deliver({});
  }

  void handle(halt_tasks& ask) {
    halting_ = true;
    halted_ = std::move(ask.halted);
    for (const auto& [id, task] : running_)
      task.send(halt_tasks{ask.let_finish});
    if (running_.empty())
      halted_.deliver({});
  }

private:
  void run(const std::string& id) {
    running_[id] = spawn<tasks::runner>(system(), placement::loop, id, store_.runner(), self(),
                                        services_.get(), largest_output_);
  }

  void note_doubt(const error& cause) {
    in_doubt_ = in_doubt_ || storage::unknown_outcome::caused(cause.message);
  }

  void run_own_tasks() {
    auto own = storage::attempt([&] { return store_.own_tasks(); });
    in_doubt_ = !own;
    for (const auto& id : own.value_or(std::vector<std::string>{}))
      if (!running_.contains(id))
        run(id);
  }

  void look_around() {
    auto services = services_.get();
    if (!services || !services->adopts || halting_)
      return;
    auto found = storage::attempt([&] {
      return store_.exists() ? store_.adopt_orphans(now()) : tasks::task_store::takeover{};
    });
    if (found)
      for (const auto& id : found->adopted)
        run(id);
    else
      note_doubt(found.error());
    if (in_doubt_)
      run_own_tasks();
    if (!found || found->others_running || shared_engine_)
      watch_ = after(orphan_watch, [this] { look_around(); });
    if (!std::exchange(purged_once_, true))
      purge();
  }

  void purge() {
    auto old = storage::attempt([&] {
      return store_.exists() ? store_.expired(system().wall_time())
                             : std::vector<tasks::task_summary>{};
    });
    for (const auto& task : old.value_or(std::vector<tasks::task_summary>{})) {
      release_texts release;
      for (const auto& stage : task.state.stages)
        release.ids.push_back(stage.result_id);
      release.released = then<void>([this, id = task.id](const expected<void>& released) {
        if (released)
          std::ignore = storage::attempt([&] { store_.remove(id); });
      });
      services_.get()->results.send(std::move(release));
    }
  }

  bool shared_engine_;
  tasks::task_store store_;
  published<task_services> services_;
  size_t largest_output_;
  published<task_services>::subscription services_watch_;
  std::map<std::string, task_actor> running_;
  timer watch_;

  /// Whether a commit of unknown outcome may have given this process a task that it does not run.
  bool in_doubt_ = false;
  bool purged_once_ = false;
  bool halting_ = false;
  answer<void> halted_;
};

} // namespace

task_keeper start_tasks(runtime& system, const config::settings& values, storage::engine_ptr engine,
                        published<task_services> services) {
  return spawn<keeper>(system, placement::own_thread, engine,
                       tasks::task_store::fleet_of(values.mcp_config), services,
                       values.mcp_max_result_bytes);
}

} // namespace graph_os
