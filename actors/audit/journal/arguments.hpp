#pragma once

#include <string>
#include <string_view>

namespace graph_os::audit {

/// About the most that a record keeps of a call's arguments.
inline constexpr size_t arguments_cap = 4096;

/// Masks, in JSON text, the values of credential-like keys at any depth and the secrets that this
/// process has resolved.
std::string masked_arguments(std::string_view arguments);

/// Appends the members `arguments` (masked and capped), `arguments_bytes` (only when capped) and
/// `arguments_sha256`, each after a comma. The hash is of the masked text, since a hash of a
/// password invites guessing. Takes time linear in the size of `arguments`.
void append_arguments(std::string& out, std::string_view arguments);

} // namespace graph_os::audit
