#pragma once

#include "actors/protocol/wire.hpp"
#include "actors/runtime/actor.hpp"
#include "config/base/access.hpp"

namespace graph_os {

/// How a call got past the gate, or did not.
enum class confirmation : uint8_t {
  not_required,
  confirmed,
  remembered,
  preapproved,
  pending,
  declined
};

/// One line of the audit log, which adds the time. What is empty is left out.
struct audit_record {
  /// Empty for a call. Otherwise what happened, such as "approval", "pin_accepted" or "reload".
  std::string_view event;
  std::string call_id;
  std::string task_id;

  /// Null for what the process does of its own accord.
  caller_ptr caller;

  /// The hash of the session's id.
  std::string session;
  std::string_view channel;

  /// The tool's name, or the method of a request that is no tool call.
  std::string tool;
  std::string server;
  std::optional<graph_os::tier> tier;
  std::optional<graph_os::confirmation> confirmation;
  std::string approval_id;
  std::string approved_by;

  /// A literal: started, ok, tool_error, rpc_error, denied, cancelled, or a refusal code.
  std::string_view outcome;

  /// Checked JSON text, whole and unmasked: the log hashes, masks and caps it.
  wire::payload arguments;
  std::optional<duration> took;
  std::optional<size_t> result_bytes;
  std::string result_id;

  /// An event's particulars.
  std::string detail;
};

/// Answers once the record is in the file or, with `sync`, on the disk.
struct append_record {
  /// Shared, because a call goes on using it. It is not changed until the answer.
  std::shared_ptr<const audit_record> record;
  bool sync = false;
  answer<void> written;
};

/// Counts a `rate_limited` refusal into one record for its principal and second.
struct count_rate_limited {
  std::shared_ptr<const audit_record> record;
};

/// Writes all that is held back, and syncs.
struct flush_audit {
  answer<void> flushed;
};

/// Keeps this process's hash-chained journal.
using audit_actor = actor<append_record, count_rate_limited, flush_audit>;

/// Set by the audit actor while the journal cannot be written. A read then needs a `started` record
/// before it runs, as a write always does.
using audit_failing = std::shared_ptr<std::atomic<bool>>;

} // namespace graph_os
