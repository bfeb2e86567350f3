#include "actors/approvals/approvals.hpp"

#include <utility>

#include "actors/approvals/ledger.hpp"
#include "actors/runtime/spawn.hpp"
#include "actors/storage/unknown_outcome.hpp"

namespace graph_os {
namespace {

std::shared_ptr<audit_record> decision_record(caller_ptr reviewer, const std::string& id,
                                              const approvals::decision& made,
                                              const principal& owner) {
  auto record = std::make_shared<audit_record>();
  record->event = made.approve ? "approval" : "denial";
  record->caller = std::move(reviewer);
  record->confirmation = !made.approve   ? confirmation::declined
                         : made.remember ? confirmation::remembered
                                         : confirmation::confirmed;
  record->approval_id = id;
  record->approved_by = made.approve ? made.by : "";
  record->detail = fmt::format("a call by {}", owner.subject);
  return record;
}

class approvals_state : public actor_state<approvals_actor> {
public:
  static constexpr std::string_view kind = "approvals";

  approvals_state(actor_context context, storage::engine_ptr engine, audit_actor audit)
      : actor_state{std::move(context)}, ledger_{std::move(engine)}, audit_{std::move(audit)} {}

  void handle(take_consent& ask) {
    ask.reply.deliver(storage::attempt([&] { return ledger_.take(*ask.call, wall_time()); }));
  }

  void handle(request_approval& ask) {
    auto id = storage::attempt([&] { return ledger_.request(*ask.call, wall_time()); });
    ask.id.deliver(id ? *id : fail(id.error()));
  }

  void handle(form_accepted& ask) {
    ask.noted.deliver(
        storage::attempt([&] { ledger_.spend(*ask.call, ask.remember, wall_time()); }));
  }

  void handle(form_accepted_late& ask) {
    const auto& call = *ask.call;
    approvals::decision made{true, ask.remember && call.waivable, call.caller->who.subject};
    auto record = decision_record(call.caller, ask.id, made, call.caller->who);
    record->tool = call.tool;
    record->server = call.server;
    record->arguments = call.arguments;
    decide(made, std::move(record), call.digest, [](expected<bool> decided) {
      if (!decided)
        log::warning("a late confirmation was not kept: {}", decided.error().message);
    });
  }

  void handle(list_approvals& ask) {
    ask.reply.deliver(
        storage::attempt([&] { return ledger_.pending(*ask.reviewer, ask.id, wall_time()); }));
  }

  void handle(decide_approval& ask) {
    if (ask.id.empty())
      return ask.decided.deliver(false);
    auto found =
        storage::attempt([&] { return ledger_.pending(*ask.reviewer, ask.id, wall_time()); });
    if (!found || found->empty())
      return ask.decided.deliver(found.transform([](const auto&) { return false; }));
    auto& call = found->front();
    approvals::decision made{ask.approve, ask.remember && call.waivable, ask.reviewer->who.subject};
    auto record = decision_record(ask.reviewer, ask.id, made, call.owner);
    record->channel = ask.channel;
    record->tool = call.tool;
    record->server = call.server;
    record->arguments = wire::payload{std::move(call.arguments)};
    decide(made, std::move(record), "", std::move(ask.decided));
  }

private:
  timestamp wall_time() const { return system().wall_time(); }

  /// An approval that cannot be audited is taken back. A denial stands, being the safe side.
  void decide(const approvals::decision& made, std::shared_ptr<audit_record> record,
              std::string_view digest, answer<bool> reply) {
    const auto& id = record->approval_id;
    auto decided = storage::attempt([&] { return ledger_.decide(id, made, wall_time(), digest); });
    if (!decided && storage::unknown_outcome::caused(decided.error().message)) {
      record->detail += "; the decision may not have been stored";
      return audit_.send(
          append_record{std::move(record), true,
                        [decided, reply = std::move(reply)](const expected<void>&) mutable {
                          reply.deliver(decided);
                        }});
    }
    if (!decided || !*decided)
      return reply.deliver(decided);
    auto audited = then<void>(
        [this, id, approve = made.approve, reply = std::move(reply)](auto written) mutable {
          if (!written && approve)
            std::ignore = storage::attempt([&] { ledger_.reopen(id); });
          reply.deliver(written.transform([] { return true; }));
        });
    audit_.send(append_record{std::move(record), true, std::move(audited)});
  }

  approvals::ledger ledger_;
  audit_actor audit_;
};

} // namespace

approvals_actor start_approvals(runtime& system, storage::engine_ptr engine, audit_actor audit) {
  return spawn<approvals_state>(system, placement::own_thread, engine, audit);
}

} // namespace graph_os
