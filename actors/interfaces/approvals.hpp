#pragma once

#include "actors/interfaces/audit.hpp"

namespace graph_os {

/// Consent lapses after this long.
inline constexpr duration consent_lifetime = std::chrono::minutes{10};

/// The lifetime of a consent that does not lapse, such as a task's checkpoint.
inline constexpr duration lasting = std::chrono::years{100};

/// The write that a person is asked about.
struct proposed_call {
  caller_ptr caller;

  /// Whom `remember` covers: the hash of the session's id or, without a session, the token's id.
  std::string holder;
  std::string tool;
  std::string server;
  std::string own_name;
  std::string fingerprint;
  wire::payload arguments;

  /// The SHA-256 of principal, tool, fingerprint and canonical arguments, in hex: what consent
  /// covers.
  std::string digest;

  /// Whether `remember` or a preapproval may ever cover it.
  bool waivable = true;

  /// How long its approval waits and lasts.
  duration lifetime = consent_lifetime;
};

using proposal_ptr = std::shared_ptr<const proposed_call>;

struct consent {
  /// `confirmed` or `remembered`; `declined` once after a person denied its id; else `pending`.
  confirmation state = confirmation::pending;
  std::string approval_id;
  std::string approved_by;
  timestamp approved_at;
};

/// Uses up the approval of this call, if it has one, or finds the tool remembered.
struct take_consent {
  proposal_ptr call;
  answer<consent> reply;
};

/// Gives the id under which a person can approve this call. A repeated call gets the same id.
/// Fails when too many calls wait already.
struct request_approval {
  proposal_ptr call;
  answer<std::string> id;
};

/// The caller's own form was accepted, or its task has ended: any id that the call had is spent.
struct form_accepted {
  proposal_ptr call;
  bool remember = false;
  answer<void> noted;
};

/// The form was accepted after its call had ended: this approves `id` and runs nothing.
struct form_accepted_late {
  proposal_ptr call;
  std::string id;
  bool remember = false;
};

/// A call that waits for a person.
struct pending_approval {
  std::string id;
  principal owner;
  std::string username;
  std::string client_id;
  std::string tool;
  std::string server;
  std::string own_name;

  /// JSON text, with resolved secrets masked. A listing leaves large ones empty: ask by id.
  std::string arguments;
  size_t arguments_bytes = 0;
  timestamp requested;
  timestamp expires;

  /// Whether `remember` or a preapproval may cover it.
  bool waivable = true;
};

/// The pending calls that `reviewer` may decide, newest first: with scope `approve` its own; with
/// `admin` too, or as the local identity, everyone's.
struct list_approvals {
  caller_ptr reviewer;
  answer<std::vector<pending_approval>> reply;

  /// When set, only this one.
  std::string id;
};

/// Approves or denies, and audits that. Answers false when `reviewer` has no such pending call.
struct decide_approval {
  caller_ptr reviewer;
  std::string_view channel;
  std::string id;
  bool approve = false;
  bool remember = false;
  answer<bool> decided;
};

/// Keeps consent where every process that shares the state folder finds it.
using approvals_actor = actor<take_consent, request_approval, form_accepted, form_accepted_late,
                              list_approvals, decide_approval>;

} // namespace graph_os
