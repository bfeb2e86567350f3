#pragma once

#include "actors/interfaces/approvals.hpp"
#include "config/base/json.hpp"

namespace graph_os::tasks {

/// How far one stage is.
struct stage_progress {
  std::string name;
  std::string tool;
  std::string server;
  std::string tier;
  std::string fingerprint;

  /// pending, waiting, running, unknown, completed, failed, cancelled or not_run.
  std::string status = "pending";
  size_t calls = 0;
  size_t calls_done = 0;

  /// The consent that it runs under; empty until it has its own, if it needs that.
  std::string approval_id;
  std::string approved_by;
  std::string approved_at;
  std::string started;

  /// Its output in the result store.
  std::string result_id;
  size_t result_bytes = 0;
  std::string result_sha256;
  std::string error;
};

/// All of a task that changes. It is stored as JSON with these names.
struct progress {
  /// running, waiting, completed, failed or cancelled.
  std::string status = "running";
  std::vector<stage_progress> stages;
  size_t current = 0;

  /// Whether a call that changes things may have gone out without its result being stored.
  bool write_in_flight = false;

  /// approval, authority or unknown_write, with the id to approve and the next step in words.
  std::string waiting_for;
  std::string approval_id;
  std::string next_step;

  bool ended() const { return status != "running" && status != "waiting"; }
};

/// What the task's owner has asked since it was submitted.
struct orders {
  bool cancel = false;

  /// retry or skip, for the write that is unknown.
  std::string unknown_write;
  caller_ptr submitter;
  timestamp authority_until;
};

json to_json(const progress& state);
progress read_progress(std::string_view text);

/// Stores no token, and of the local identity nothing that names a person.
std::string store_caller(const caller& who);
caller_ptr read_caller(std::string_view text);

} // namespace graph_os::tasks
