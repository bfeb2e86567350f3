#pragma once

#include "actors/audit/audit.hpp"
#include "actors/runtime/runtime.hpp"
#include "actors/storage/storage.hpp"
#include "config/settings/settings.hpp"

namespace graph_os {

/// What a terminal command needs to work on the stores without a fleet: who runs it, the engine and
/// the audit log. Throws `cli::stop` when the configuration is wrong.
struct desk {
  desk();
  ~desk();

  /// Returns once the record is on the disk, and throws `cli::stop` if it cannot be.
  void record(audit_record line) const;

  const config::settings settings;
  runtime system{1};
  caller_ptr caller;
  storage::engine_ptr engine;
  audit_actor audit;

private:
  audit_log log_;
};

} // namespace graph_os
