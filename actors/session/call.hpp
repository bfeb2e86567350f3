#pragma once

#include "actors/runtime/allowance.hpp"
#include "actors/runtime/steps.hpp"
#include "actors/session/client_profile.hpp"
#include "actors/session/sessions.hpp"

namespace graph_os::serving {

class session;

/// What a step gives when the call goes on; otherwise how the call ends.
using verdict = std::optional<mcp::outcome>;

/// Questions for the client, in no revision's dialect.
struct input_round {
  /// An `inputRequests` object; empty when the client is only to come back.
  wire::payload requests;

  /// An `inputResponses` object as the result, or why there is none.
  answer<mcp::outcome> reply;
};

/// One request, from its arrival to its response.
struct call {
  session& owner;

  /// Unique in this process.
  uint64_t number;

  /// The client's request. A retry in 2026-07-28 takes its place.
  from_client request;
  client_profile client;
  snapshot_ptr catalog;
  instant arrived;
  std::shared_ptr<audit_record> record;

  /// What it adds to its principal's load.
  size_t bytes = 0;

  /// Set when a task makes the call.
  std::unique_ptr<run_stage> stage;

  /// Set while a call that is traced is under way.
  std::unique_ptr<graph_os::span> span;

  const tool_record* tool = nullptr;
  wire::payload arguments;
  json parsed_arguments;

  /// The memory of `parsed_arguments`, held to the end because a built-in may keep them that long.
  std::shared_ptr<allowance::share> values_room;
  call_preview preview;

  /// Whether the request's answers were for the gate, and so are not for the child.
  bool answered_gate = false;

  bool cancelled = false;
  bool at_gate = false;
  bool reached_child = false;

  /// Ends the present wait early when the call is cancelled.
  callback<> interrupt;

  /// In 2026-07-28: the questions not yet answered, whether the first of them is with the client,
  /// and the ticket that the retry will bring. While the call is parked, `request.reply` is unset.
  std::vector<input_round> rounds;
  bool round_is_out = false;
  uint64_t ticket = 0;
  timer lapse;

  /// Last, so that it is destroyed before what its frames refer to.
  step<bool> work;

  const caller& who() const { return *request.caller; }
  const wire::object& params() const { return request.message.params; }
};

/// Calls `interrupt` if the call is cancelled while this exists.
class on_cancel {
public:
  on_cancel(call& waiting, callback<> interrupt) : call_{waiting} {
    call_.interrupt = std::move(interrupt);
  }
  on_cancel(const on_cancel&) = delete;
  ~on_cancel() { call_.interrupt = {}; }

private:
  call& call_;
};

/// `co_await compute<T>(actor, bytes, work)` runs `work` at once when its input is small, and off
/// the loop when it is large. `work` must own all that it reads.
template <class T, class F>
auto compute(actor_core& owner, size_t bytes, F& work) {
  struct waiter {
    waiter(actor_core& in, size_t size, F& what) : owner{in}, bytes{size}, work{what} {}

    bool await_ready() {
      if (bytes <= rpc::large_text)
        value.emplace(work());
      return value.has_value();
    }

    void await_suspend(std::coroutine_handle<> waiting) {
      owner.off_loop<T>([job = std::move(work)] { return expected<T>{job()}; },
                        [this, waiting](expected<T> computed) {
                          if (computed)
                            value.emplace(std::move(*computed));
                          waiting.resume();
                        });
    }

    T await_resume() { return std::move(value.value()); }

    actor_core& owner;
    size_t bytes;
    F& work;
    std::optional<T> value;
  };
  return waiter{owner, bytes, work};
}

inline rpc::failure invalid_params(std::string_view why) {
  return rpc::make_failure(rpc::invalid_params, why);
}

/// The refusal for a call that an actor dropped.
mcp::refusal lost(const error& cause, mcp::executed ran);

} // namespace graph_os::serving
