// Where a task stops: to store a step, and for a person.

#include <utility>

#include "actors/tasks/runner.hpp"
#include "actors/tasks/views.hpp"
#include "config/base/crypto.hpp"
#include "config/base/log.hpp"

namespace graph_os::tasks {
namespace {

/// An approval or an order may come from another process, which can only leave it in the store.
constexpr duration between_looks = std::chrono::seconds{1};

} // namespace

void runner::handle(task_touched&) {
  if (napping_)
    return napping_.deliver({});
  // A cancellation must not wait for the calls in flight.
  auto reply = then<std::optional<orders>>([this](const expected<std::optional<orders>>& asked) {
    if (asked && *asked && (*asked)->cancel) {
      orders_.cancel = true;
      session_.send(end_session{});
    }
  });
  keeper_.send(use_task_store{[id = id_, reply = std::move(reply)](task_store& store) mutable {
    reply.deliver(storage::attempt([&] { return store.read_orders(id); }));
  }});
}

void runner::handle(halt_tasks& ask) {
  halt_ = std::move(ask);
  napping_.deliver({});
}

void runner::obey_orders() const {
  if (orders_.cancel)
    throw ending{"cancelled", "The task was cancelled."};
  if (halt_ && (!halt_->let_finish || state_.status == "waiting"))
    throw leaving{};
}

void runner::note(std::string_view message) {
  wire::writer entry;
  entry.text("time", to_rfc3339(system().wall_time()));
  if (state_.current < state_.stages.size())
    entry.text("stage", current().name);
  change_.log.push_back(entry.text("message", message).finish());
}

step<bool> runner::nap() {
  auto wake = after(between_looks, [this] { napping_.deliver({}); });
  std::ignore =
      co_await ask<void>(*this, [this](answer<void> woken) { napping_ = std::move(woken); });
  co_return true;
}

step<bool> runner::save() {
  auto change = std::make_shared<task_change>(std::exchange(change_, {}));
  change->state = state_;
  std::function<std::optional<orders>(task_store&)> write =
      [id = id_, change, now = system().wall_time()](task_store& store) {
        return store.save(id, *change, now);
      };
  orders_ = co_await stored(write);
  co_return true;
}

step<bool> runner::await_store() {
  co_await nap();
  std::function<std::optional<orders>(task_store&)> read = [id = id_](task_store& store) {
    return store.read_orders(id);
  };
  orders_ = co_await stored(read);
  co_return true;
}

step<bool> runner::look_again() {
  obey_orders();
  co_await await_store();
  obey_orders();
  co_return true;
}

step<bool> runner::start_waiting(std::string what, std::string next_step) {
  state_.status = "waiting";
  current().status = state_.write_in_flight ? "unknown" : "waiting";
  state_.waiting_for = std::move(what);
  state_.next_step = std::move(next_step);
  note(state_.next_step);
  return save();
}

void runner::stop_waiting(std::string_view why) {
  state_.status = "running";
  state_.waiting_for = state_.approval_id = state_.next_step = "";
  note(why);
}

step<bool> runner::await_approval() {
  proposed_call proposal{.caller = orders_.submitter,
                         .tool = planned().tool,
                         .server = current().server,
                         .fingerprint = current().fingerprint,

                         .waivable = false,
                         .lifetime = lasting};
  auto complete = [proposal, id = id_, title = plan_.title, one = planned(),
                   calls = calls_]() -> expected<proposal_ptr> {
    auto shown = wire::writer{}.text("task", title).text("stage", one.name);
    auto inputs = inputs_of(one, calls);
    if (one.for_each.empty())
      shown.raw("arguments", inputs);
    else
      shown.add_all(wire::object{inputs});
    auto whole = std::make_shared<proposed_call>(proposal);
    whole->arguments = wire::payload{shown.finish()};
    whole->digest = to_hex(sha256({"task ", id, whole->fingerprint, whole->arguments.text()}));
    return whole;
  };
  auto completed = co_await aside<proposal_ptr>(*this, complete);
  proposal_ = completed.value();

  for (bool requested = false;; co_await look_again()) {
    auto given = co_await ask<consent>(*this, [&](answer<consent> reply) {
      services_->approvals.send(take_consent{proposal_, std::move(reply)});
    });
    if (given && given->state != confirmation::pending) {
      proposal_ = nullptr;
      current().approval_id = given->approval_id;
      if (given->state != confirmation::confirmed)
        throw ending{"failed", "A person denied the stage."};
      current().approved_by = given->approved_by;
      current().approved_at = to_rfc3339(given->approved_at);
      stop_waiting(fmt::format("{} approved the stage.", given->approved_by));
      co_return co_await save();
    }
    // A failure may have spent the approval without saying so.
    if (requested && given)
      continue;
    auto id = co_await ask<std::string>(*this, [&](answer<std::string> reply) {
      services_->approvals.send(request_approval{proposal_, std::move(reply)});
    });
    requested = id.has_value();
    if (requested && (state_.approval_id != *id || state_.status != "waiting")) {
      state_.approval_id = *id;
      co_await start_waiting(
          "approval",
          fmt::format("A person must approve this stage, in the console or with "
                      "`graph-os approvals approve {}`. A running graph-os then goes on with it.",
                      *id));
    }
  }
}

step<bool> runner::await_authority() {
  auto lapsed = [this] { return system().wall_time() >= orders_.authority_until; };
  if (lapsed()) {
    co_await start_waiting("authority",
                           "The task's authority has ended. Call resume_task to go on.");
    while (lapsed())
      co_await look_again();
  }
  if (state_.waiting_for == "authority")
    stop_waiting("The task was resumed.");
  co_return true;
}

step<bool> runner::await_verdict_on_unknown_write() {
  // An order from before this write became unknown cannot be about it.
  change_.unknown_settled = state_.waiting_for != "unknown_write";
  co_await start_waiting(
      "unknown_write",
      fmt::format(
          "Call {} of this stage may or may not have run. A person must check its effect; then "
          "call "
          R"(resume_task with unknown_write "skip" if it ran or "retry" if not, or cancel_task.)",
          current().calls_done + 1));
  while (orders_.unknown_write.empty())
    co_await look_again();
  bool skip = orders_.unknown_write == "skip";
  if (skip) {
    results_.push_back(
        change_.result =
            mcp::text_result("A person said that this call ran. Its result was lost.").object);
    ++current().calls_done;
  }
  state_.write_in_flight = false;
  change_.unknown_settled = true;
  current().status = "running";
  stop_waiting(skip ? "A person said that the unknown call ran."
                    : "A person had the unknown call made again.");
  co_return co_await save();
}

} // namespace graph_os::tasks
