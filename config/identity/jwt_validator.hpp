#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "config/identity/claims.hpp"
#include "config/identity/jws.hpp"
#include "config/identity/key_source.hpp"
#include "config/identity/token_cache.hpp"
#include "config/identity/validator.hpp"

namespace graph_os::config {

/// The one validator of every token: the local one, the process's and the callers'.
class jwt_validator final : public token_validator {
public:
  jwt_validator(token_policy policy, key_source source);

  static expected<std::shared_ptr<jwt_validator>> make(const settings& values, secrets_ptr source);

  caller_ptr cached(std::string_view token, timestamp now) const override;
  token_result verify(std::string_view token, timestamp now) override;
  expected<void> refresh_keys(timestamp now) override;
  uint64_t signature_checks() const override { return signature_checks_; }

  /// `verify`, but a token with none of our scopes passes.
  token_result authenticate(std::string_view text, timestamp now);

  timestamp keys_due() const { return keys_due_; }

private:
  /// The keys that may have signed the token.
  key_set candidates(const signed_token& token) const;

  caller_ptr try_keys(std::string_view text, const signed_token& token, const key_set& keys,
                      const caller_ptr& who, timestamp now);

  /// Reads the keys ahead of time, at a bounded rate. Returns how the latest read went.
  expected<void> look_for_new_keys(timestamp now);

  /// Needs `reading_`.
  expected<void> read_keys(timestamp now);

  token_policy policy_;
  key_source source_;
  token_cache cache_;
  std::atomic<uint64_t> signature_checks_{0};

  /// Requests that bring the same new token at once wait for one check of it.
  std::array<std::mutex, 16> checking_;

  std::mutex reading_;
  std::atomic<uint64_t> reads_{0};
  std::atomic<timestamp> keys_due_{timestamp{}};
  timestamp early_reads_spent_until_;
  expected<void> last_read_;
};

} // namespace graph_os::config
