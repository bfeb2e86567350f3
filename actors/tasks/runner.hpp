#pragma once

#include "actors/interfaces/tasks.hpp"
#include "actors/runtime/steps.hpp"
#include "actors/tasks/batch.hpp"
#include "actors/tasks/plan.hpp"
#include "actors/tasks/task_store.hpp"

namespace graph_os::tasks {

/// `co_await aside<T>(actor, work)` runs `work` off the loop. It must own all that it reads.
template <class T, class F>
auto aside(actor_core& owner, F& work) {
  return ask<T>(owner, [&owner, &work](answer<T> reply) {
    owner.system().run_blocking(
        [job = std::move(work), reply = std::move(reply)]() mutable { reply.deliver(job()); });
  });
}

/// The task actor. Each step is stored before the next begins, so a new incarnation, here or in
/// another process, goes on where this one stopped.
class runner : public actor_state<task_actor> {
public:
  static constexpr std::string_view kind = "task";

  /// `tenure` is the store's `runner()`. A restarted keeper has another, and gives the task anew.
  runner(actor_context context, std::string id, std::string tenure, task_keeper keeper,
         std::shared_ptr<const task_services> services, size_t largest_output);
  ~runner();

  void handle(task_touched& told);
  void handle(halt_tasks& ask);

private:
  /// Thrown to end the task with this status, `failed` or `cancelled`.
  struct ending {
    std::string status;
    std::string why;
  };

  /// Thrown to leave the task as it is stored, for another runner.
  struct leaving {};

  step<bool> run();
  step<bool> run_stages();
  step<bool> prepare_calls();
  step<bool> await_approval();
  step<bool> await_authority();
  step<bool> await_verdict_on_unknown_write();
  step<bool> make_reads();
  step<bool> make_writes();
  step<std::optional<mishap>> make_calls(size_t first, size_t count, size_t width);
  step<bool> store_output();

  /// Asks the result store, and once more when the engine is back if that fails.
  step<expected<std::string>> ask_results(const std::function<void(answer<std::string>)>& send);
  step<bool> add_card(size_t index);
  step<bool> end_early(ending cause);

  /// Stores `change_` and the state, and takes in the owner's orders.
  step<bool> save();
  step<bool> start_waiting(std::string what, std::string next_step);
  void stop_waiting(std::string_view why);

  /// Sleeps until the task is touched, or a second has passed, and takes in the owner's orders.
  step<bool> look_again();

  /// Like `look_again`, without acting on the orders. Returns only once the store answers.
  step<bool> await_store();
  step<bool> nap();
  void obey_orders() const;
  void note(std::string_view message);

  /// Runs `work` on the store, again and again while the store fails. Leaves when it gives nothing.
  template <class T>
  step<T> stored(std::function<std::optional<T>(task_store&)> work);

  const stage& planned() const { return plan_.stages[state_.current]; }
  stage_progress& current() { return state_.stages[state_.current]; }

  std::string id_;
  std::string tenure_;
  task_keeper keeper_;
  std::shared_ptr<const task_services> services_;
  size_t largest_output_;
  session_actor session_;

  plan plan_;
  progress state_;
  orders orders_;
  task_change change_;

  /// Of the current stage.
  std::vector<wire::payload> calls_;
  std::vector<wire::payload> results_;
  proposal_ptr proposal_;
  std::optional<instant> turned_away_since_;

  std::optional<halt_tasks> halt_;
  answer<void> napping_;
  step<bool> work_;
};

template <class T>
step<T> runner::stored(std::function<std::optional<T>(task_store&)> work) {
  for (;;) {
    auto done = co_await ask<std::optional<T>>(*this, [&](answer<std::optional<T>> reply) {
      keeper_.send(use_task_store{
          [work, tenure = tenure_, reply = std::move(reply)](task_store& store) mutable {
            reply.deliver(storage::attempt(
                [&] { return store.runner() == tenure ? work(store) : std::nullopt; }));
          }});
    });
    if (done && *done)
      co_return std::move(**done);
    if (done || halt_)
      throw leaving{};
    co_await nap();
  }
}

} // namespace graph_os::tasks
