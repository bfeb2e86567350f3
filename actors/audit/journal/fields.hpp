#pragma once

#include "actors/interfaces/audit.hpp"

namespace graph_os::audit {

std::string_view to_string(confirmation value);

/// Appends what `record` says as JSON members, each after a comma, with its arguments masked,
/// hashed and capped. Any thread may call it.
void append_fields(std::string& out, const audit_record& record);

} // namespace graph_os::audit
