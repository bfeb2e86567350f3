#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace graph_os {

/// The 32 bytes of the SHA-256 of the parts, joined.
std::string sha256(std::initializer_list<std::string_view> parts);

std::string sha256_hex(std::string_view data);

/// HMAC-SHA-256 with one key, for any thread. Setting a key up costs several times more than the
/// hash of a short text, so it is done once, on first use.
class keyed_hash {
public:
  explicit keyed_hash(std::string_view key);

  /// The 32 bytes for the parts, joined.
  std::string of(std::initializer_list<std::string_view> parts) const;

private:
  struct keyed;
  std::shared_ptr<keyed> keyed_;
};

/// Compares in a time that does not depend on where the two differ.
bool same_secret(std::string_view a, std::string_view b);

/// Up to 256 unpredictable bytes.
std::string random_bytes(size_t count);

/// An unguessable id: `bytes` random bytes in hex.
std::string random_id(size_t bytes = 16);

std::string to_hex(std::string_view bytes);

std::string to_base64(std::string_view bytes);

/// URL-safe and unpadded.
std::string to_base64url(std::string_view bytes);

/// Reads either alphabet, padded or not.
std::optional<std::string> from_base64(std::string_view text);

/// Overwrites a secret in memory and leaves it empty.
void wipe(std::string& secret);

} // namespace graph_os
