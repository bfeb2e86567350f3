#pragma once

#include <memory>
#include <optional>

#include "config/identity/validator.hpp"

namespace graph_os::config {

enum class identity_source : uint8_t { local, token_reference, client_credentials };

/// Applies the start-up rules to the settings, MCP_TRANSPORT among them. Touches neither disk nor
/// network. An error names the setting.
expected<identity_source> choose_identity(const settings& values);

/// Who this process is. Safe to share between threads.
class process_identity {
public:
  virtual ~process_identity() = default;

  /// The caller of a stdio session or terminal command. An error means that the identity has
  /// lapsed: refuse the call, and fail the readiness check. Never blocks.
  virtual expected<caller_ptr> current(timestamp now) const = 0;

  /// Does what is due: reads the token again or asks for a new one, and refreshes the validator's
  /// keys. Blocks. After a failure the old identity holds until it expires.
  virtual expected<void> renew(timestamp now) = 0;

  /// When to call `renew` next, whether or not the last call failed. `timestamp::max()` is never.
  virtual timestamp renewal_due() const = 0;

  /// Checks the tokens of HTTP callers. Null for the local identity.
  virtual std::shared_ptr<token_validator> validator() const = 0;
};

/// Establishes the identity, narrowed to `most` (--scope). Blocks. An error names the setting and
/// calls for exit code 2.
expected<std::shared_ptr<process_identity>> start_identity(const settings& values,
                                                           secrets_ptr source, timestamp now,
                                                           std::optional<scope_set> most = {});

/// Reads a list such as "read,write" or "read write".
expected<scope_set> parse_scopes(std::string_view names);

} // namespace graph_os::config
