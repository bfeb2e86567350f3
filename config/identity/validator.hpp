#pragma once

#include <memory>
#include <string>

#include "config/base/access.hpp"
#include "config/secrets/secrets.hpp"

namespace graph_os::config {

/// Why a token is refused. The message quotes nothing of the token and is safe in a header.
struct token_error {
  enum class kind : uint8_t {
    /// 401, invalid_token.
    invalid,
    /// 403, insufficient_scope: genuine, but with none of our scopes.
    no_scope,
    /// 503: the keys needed to judge it cannot be fetched now.
    unavailable,
  };

  kind cause;
  std::string message;
};

using token_result = std::expected<caller_ptr, token_error>;

/// Checks bearer tokens. Safe to share between threads.
class token_validator {
public:
  virtual ~token_validator() = default;

  /// The caller, when this token was verified before and still holds; otherwise null, and `verify`
  /// decides. Never blocks, so the event loop may call it.
  virtual caller_ptr cached(std::string_view token, timestamp now) const = 0;

  /// Checks signature and claims. May fetch keys, so call it off the event loop.
  virtual token_result verify(std::string_view token, timestamp now) = 0;

  /// Reads the keys again if they are due, and forgets the tokens of keys that are gone. Blocks.
  /// On failure the old keys stay.
  virtual expected<void> refresh_keys(timestamp now) = 0;

  /// How many signatures have been checked.
  virtual uint64_t signature_checks() const = 0;
};

/// The validator for the AUTH_* settings. Reads a PEM file or an HMAC secret now, and a provider's
/// keys on first use. An error names the setting.
expected<std::shared_ptr<token_validator>> make_validator(const settings& values,
                                                          secrets_ptr source);

} // namespace graph_os::config
