#include "actors/session/gate.hpp"

#include "actors/session/form.hpp"
#include "actors/session/session.hpp"
#include "config/base/crypto.hpp"

namespace graph_os::serving {
namespace {

constexpr size_t most_open_forms = 1000;
constexpr size_t open_form_bytes = 8 << 10;
constexpr std::string_view form_key = "confirm";

bool is_waivable(const tool_record& tool) {
  return !tool.builtin || !tool.builtin->preview;
}

step<proposal_ptr> propose(call& current) {
  const auto& tool = *current.tool;
  const auto& session_hash = current.owner.memory().hash;
  proposed_call proposal{.caller = current.request.caller,
                         .holder = session_hash.empty() ? current.who().token_id : session_hash,
                         .tool = tool.name,
                         .server = tool.server,
                         .own_name = tool.own_name,
                         .fingerprint = tool.fingerprint,
                         .arguments = current.arguments,
                         .waivable = is_waivable(tool)};
  auto digest = [proposal, binding = current.preview.binding] {
    auto done = std::make_shared<proposed_call>(proposal);
    done->digest = to_hex(sha256(
        {proposal.caller->who.key, wire::quote(proposal.server), wire::quote(proposal.tool),
         proposal.fingerprint, wire::quote(binding), wire::canonical(proposal.arguments.text())}));
    return proposal_ptr{done};
  };
  co_return co_await compute<proposal_ptr>(current.owner, current.arguments.size(), digest);
}

step<std::string> form_for(call& current, proposal_ptr proposal) {
  auto make = [proposal, shown = current.preview.shown] {
    return confirmation_form(*proposal, shown);
  };
  co_return co_await compute<std::string>(current.owner, current.arguments.size(), make);
}

/// Ends the call with an id under which a person can still approve it.
step<verdict> refer_to_person(call& current, proposal_ptr proposal, form_answer said) {
  auto& services = current.owner.services();
  bool declined = said == form_answer::declined;
  current.record->confirmation = declined ? confirmation::declined : confirmation::pending;
  auto id = co_await ask<std::string>(current.owner, [&](answer<std::string> reply) {
    services.approvals.send(request_approval{proposal, std::move(reply)});
  });
  if (!id && !declined)
    co_return mcp::refusal{
        mcp::refusal_code::busy,
        fmt::format("It needs a person's confirmation, which cannot be requested: {}.",
                    id.error().message)};
  current.record->approval_id = id.value_or("");
  auto console = co_await ask<std::string>(current.owner, [&](answer<std::string> reply) {
    current.owner.system().run_blocking(
        [find = services.console_url, reply = std::move(reply)] mutable { reply.deliver(find()); });
  });
  co_return awaiting_person(*proposal, said, current.record->approval_id, console.value_or(""));
}

step<verdict> act_on(call& current, proposal_ptr proposal, form_answer said) {
  if (!accepted(said))
    co_return co_await refer_to_person(current, proposal, said);
  auto noted = co_await ask<void>(current.owner, [&](answer<void> reply) {
    current.owner.services().approvals.send(
        form_accepted{proposal, said == form_answer::accepted_for_good, std::move(reply)});
  });
  if (!noted)
    co_return lost(noted.error(), mcp::executed::no);
  auto catalog = current.owner.services().snapshots.get();
  if (const auto* now = catalog->find_tool(current.who(), proposal->tool);
      !now || now->fingerprint != proposal->fingerprint)
    co_return mcp::refusal{mcp::refusal_code::unavailable,
                           "The tool changed while its form was open. Repeat this call."};
  current.record->confirmation = confirmation::confirmed;
  current.record->approved_by = current.who().who.subject;
  co_return std::nullopt;
}

/// A form at an older client. Its answer may come after the call has stopped waiting.
struct shown_form {
  answer<form_answer> waiting;
  std::optional<form_answer> late;
  std::string approval_id;
  allowance::share room;

  void approve_if_late(const approvals_actor& approvals, const proposal_ptr& proposal) const {
    if (late && accepted(*late) && !approval_id.empty())
      approvals.send(
          form_accepted_late{proposal, approval_id, late == form_answer::accepted_for_good});
  }
};

step<verdict> ask_older_client(call& current, proposal_ptr proposal) {
  auto& owner = current.owner;
  auto form = co_await form_for(current, proposal);
  if (current.cancelled)
    co_return mcp::cancelled{};
  auto shown = std::make_shared<shown_form>();
  auto receive = [&owner, shown, proposal](expected<mcp::outcome> got) {
    const auto* result = got ? std::get_if<mcp::result>(&*got) : nullptr;
    auto said = result ? read_form_answer(result->object.text()) : form_answer::none;
    if (shown->waiting)
      return shown->waiting.deliver(said);
    shown->late = said;
    shown->approve_if_late(owner.services().approvals, proposal);
  };
  auto id = owner.input.request(current.request.stream, 0, "elicitation/create", form,
                                owner.then<mcp::outcome>(std::move(receive)));
  on_cancel close_form{current, [&owner, id] { owner.input.cancel_request(id); }};
  auto patience = owner.after(owner.settings().mcp_form_timeout,
                              [shown] { shown->waiting.deliver(form_answer::overdue); });
  auto said = co_await ask<form_answer>(
      owner, [&](answer<form_answer> reply) { shown->waiting = std::move(reply); });
  if (current.cancelled)
    co_return mcp::cancelled{};
  auto ending = co_await act_on(current, proposal, said.value_or(form_answer::none));
  shown->approval_id = current.record->approval_id;
  shown->approve_if_late(owner.services().approvals, proposal);
  if (said == form_answer::overdue) {
    shown->room = owner.services().overdue_forms.share_for(current.who().who.key);
    if (shown->approval_id.empty() || !shown->room.resize(current.bytes + open_form_bytes))
      owner.input.cancel_request(id);
  }
  co_return ending;
}

step<verdict> ask_modern_client(call& current, proposal_ptr proposal) {
  auto& owner = current.owner;
  auto form = co_await form_for(current, proposal);
  auto request = wire::writer{}.text("method", "elicitation/create").raw("params", form).finish();
  auto ticket = owner.services().numbers++;
  owner.forms.add(ticket, *proposal);
  co_return mcp::input_needed{wire::payload{wire::writer{}.raw(form_key, request).finish()},
                              owner.input.sealed(ticket, current.who())};
}

step<verdict> seek_consent(call& current) {
  auto& owner = current.owner;
  auto& record = *current.record;
  auto proposal = co_await propose(current);
  if (auto ticket = owner.input.unsealed(current.request);
      ticket && owner.forms.redeem(*ticket, *proposal)) {
    current.answered_gate = true;
    if (auto said = wire::object{current.params()["inputResponses"]}[form_key]; !said.empty())
      co_return co_await act_on(current, proposal, read_form_answer(said));
  } else if (auto no = refuse_foreign_state(current)) {
    co_return no;
  }

  auto given = co_await ask<consent>(owner, [&](answer<consent> reply) {
    owner.services().approvals.send(take_consent{proposal, std::move(reply)});
  });
  if (!given)
    co_return lost(given.error(), mcp::executed::no);
  record.confirmation = given->state;
  record.approval_id = given->approval_id;
  record.approved_by = given->approved_by;
  if (given->state == confirmation::declined)
    co_return awaiting_person(*proposal, form_answer::declined, "", "");
  if (given->state != confirmation::pending)
    co_return std::nullopt;

  if (!current.client.shows_forms())
    co_return co_await refer_to_person(current, proposal, form_answer::none);
  if (current.client.is_modern())
    co_return co_await ask_modern_client(current, proposal);
  co_return co_await ask_older_client(current, proposal);
}

/// A stage brings the consent that its task was given, which holds for the tool as it was then.
verdict pass_stage(call& current) {
  const auto& stage = *current.stage;
  auto& record = *current.record;
  if (current.tool->fingerprint != stage.fingerprint || current.tool->tier != stage.tier)
    return denied(current,
                  mcp::refusal{mcp::refusal_code::confirmation_required,
                               fmt::format("The definition or the tier of {} has changed since the "
                                           "task was confirmed. Submit the task again.",
                                           stage.tool)});
  if (stage.consent.state != confirmation::confirmed || !is_waivable(*current.tool))
    return denied(current, mcp::refusal{mcp::refusal_code::confirmation_required,
                                        "The stage has no consent."});
  record.confirmation =
      stage.tier == tier::write ? confirmation::confirmed : confirmation::not_required;
  record.approval_id = stage.consent.approval_id;
  record.approved_by = stage.consent.approved_by;
  return std::nullopt;
}

} // namespace

step<verdict> pass_gate(call& current) {
  if (current.stage)
    co_return pass_stage(current);
  bool writes = current.tool->tier == tier::write;
  if (!writes || (current.tool->preapproved && is_waivable(*current.tool))) {
    current.record->confirmation = writes ? confirmation::preapproved : confirmation::not_required;
    co_return refuse_foreign_state(current);
  }
  current.at_gate = true;
  current.record->confirmation = confirmation::pending;
  co_return co_await seek_consent(current);
}

void open_forms::add(uint64_t ticket, const proposed_call& proposal) {
  const auto& key = proposal.caller->who.key;
  auto& own = forms_[key];
  own.emplace(ticket, form{proposal.digest, owner_.after(consent_lifetime, [this, key, ticket] {
                             close(key, ticket);
                           })});
  if (own.size() > most_open_forms)
    own.erase(own.begin());
}

bool open_forms::redeem(uint64_t ticket, const proposed_call& proposal) {
  auto own = forms_.find(proposal.caller->who.key);
  if (own == forms_.end())
    return false;
  auto found = own->second.find(ticket);
  if (found == own->second.end() || found->second.digest != proposal.digest)
    return false;
  close(proposal.caller->who.key, ticket);
  return true;
}

void open_forms::close(const std::string& principal_key, uint64_t ticket) {
  auto own = forms_.find(principal_key);
  own->second.erase(ticket);
  if (own->second.empty())
    forms_.erase(own);
}

} // namespace graph_os::serving
