#pragma once

#include "actors/interfaces/audit.hpp"
#include "actors/interfaces/builtin.hpp"
#include "actors/runtime/runtime.hpp"
#include "config/secrets/secrets.hpp"

namespace graph_os {

struct audit_log {
  audit_actor actor;
  audit_failing failing;
};

/// Starts this process's journal; its file is made with the first record. Blocks to resolve
/// AUDIT_KEY_REF. An error calls for exit code 2. Send `flush_audit` before the process ends.
expected<audit_log> start_audit(runtime& system, const config::settings& values,
                                const config::secrets& secrets);

/// `audit_search`.
builtin_list audit_tools(const config::settings& values);

} // namespace graph_os
