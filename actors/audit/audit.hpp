#pragma once

#include "actors/audit/journal/source.hpp"
#include "actors/interfaces/audit.hpp"
#include "actors/interfaces/builtin.hpp"
#include "actors/runtime/runtime.hpp"
#include "actors/storage/storage.hpp"
#include "config/secrets/secrets.hpp"

namespace graph_os {

namespace audit {
class meter;
}

struct audit_log {
  audit_actor actor;
  audit_failing failing;
  std::shared_ptr<const audit::meter> meter;

  /// Opens the whole log, which then holds all that this process has recorded.
  audit::log_opener open;

  /// Empty unless the engine is shared. For after the last `flush_audit`: gives what else lies in
  /// the folder a few seconds to be shipped.
  std::function<void(answer<void>)> ship_rest;
};

/// Starts this process's journal; its file is made with the first record. Blocks to resolve
/// AUDIT_KEY_REF. An error calls for exit code 2. Send `flush_audit` before the process ends.
expected<audit_log> start_audit(runtime& system, const config::settings& values,
                                const config::secrets& secrets, storage::engine_ptr engine);

/// `audit_search`.
builtin_list audit_tools(const config::settings& values, audit::log_opener open_log);

} // namespace graph_os
