#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "config/base/crypto.hpp"
#include "config/secrets/secrets.hpp"

/// The audit log: one JSON object a line, each tied to the one before it by a hash.
namespace graph_os::audit {

/// The `v` of every record.
inline constexpr int format_version = 1;

/// Every line starts with this and its time, and ends with `hash_lead`, the hash and `"}`.
inline constexpr std::string_view time_lead = R"({"time":")";
inline constexpr size_t time_size = 24;
inline constexpr std::string_view seq_lead = R"(,"seq":)";
inline constexpr std::string_view hash_lead = R"(,"hash":")";
inline constexpr size_t hash_size = 64;

/// Longer lines are no records of ours.
inline constexpr size_t longest_line = 1 << 20;

/// The time of a line, in RFC 3339, so that times compare as text. Empty if it is no record.
std::string_view time_of(std::string_view line);

/// A line, taken apart at its end.
struct sealed_line {
  /// What the hash covers.
  std::string_view body;
  uint64_t seq = 0;
  std::string_view hash;
};

/// Nothing when `line` does not start and end as a record does.
std::optional<sealed_line> split_line(std::string_view line);

/// Makes the links of a chain: SHA-256 or, with a key, HMAC-SHA-256.
class linker {
public:
  /// An empty key gives the plain form.
  explicit linker(std::string_view key);

  /// The hash, in hex, of the record whose text up to `hash_lead` is `body`.
  std::string link(std::string_view previous_hash, std::string_view body) const;

  /// Tells keys apart without revealing them. Empty for the plain form.
  const std::string& key_id() const { return key_id_; }

private:
  std::optional<keyed_hash> keyed_;
  std::string key_id_;
};

/// Resolves a reference to a chain key; an empty reference gives an empty key. Blocks.
expected<std::string> resolve_key(std::string_view reference, const config::secrets& secrets);

} // namespace graph_os::audit
