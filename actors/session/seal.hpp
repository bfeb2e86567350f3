#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "config/base/crypto.hpp"

namespace graph_os::serving {

/// Signs what clients hand back, as `1.<process>.<body>.<signature>`.
class seal {
public:
  /// With a key that never leaves this process.
  seal();

  /// With the key that replicas share.
  explicit seal(std::string_view key);

  /// Tells keys apart without revealing them.
  std::string key_id() const;

  /// Stands for this run of this process.
  const std::string& process() const { return process_; }

  /// `body` has no dot. The result opens only in this process, with the same `binding`.
  std::string wrap(std::string_view body, std::string_view binding) const;
  std::optional<std::string_view> unwrap(std::string_view sealed, std::string_view binding) const;

  /// The process that sealed this, if it had the same key and `binding`.
  std::optional<std::string_view> maker(std::string_view sealed, std::string_view binding) const;

  /// The body, unverified.
  static std::string_view peek(std::string_view sealed);

private:
  std::string wrap_as(std::string_view process, std::string_view body,
                      std::string_view binding) const;

  std::string process_;
  keyed_hash key_;
};

/// The body of a `requestState`: which pool member holds the form or the parked call, and under
/// which number.
struct ticket {
  size_t pool_index = 0;
  uint64_t number = 0;

  std::string body() const;
  static std::optional<ticket> read(std::string_view body);

  /// For routing alone, since it does not check the seal.
  static std::optional<size_t> holder(std::string_view sealed);
};

} // namespace graph_os::serving
