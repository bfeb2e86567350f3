#include "actors/breaker/breaker.hpp"

#include "actors/breaker/circuit.hpp"
#include "actors/runtime/spawn.hpp"

namespace graph_os {
namespace {

class breaker : public actor_state<breaker_actor> {
public:
  static constexpr std::string_view kind = "breaker";

  breaker(actor_context context, circuit_limits limits)
      : actor_state{std::move(context)}, circuit_{limits} {}

  void handle(admit& ask) { ask.reply.deliver(circuit_.admit(now())); }
  void handle(call_ended& end) { circuit_.record(end, now()); }
  void handle(describe_breaker& ask) { ask.reply.deliver(circuit_.state(now())); }

private:
  circuit circuit_;
};

} // namespace

breaker_actor start_breaker(runtime& system, circuit_limits limits) {
  return spawn<breaker>(system, placement::loop, limits);
}

} // namespace graph_os
