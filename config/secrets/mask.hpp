#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace graph_os::config {

/// What stands in for a secret.
inline constexpr std::string_view masked_text = "[masked]";

/// Whether a variable, header or JSON key of this name usually holds a credential.
bool is_credential_key(std::string_view name);

/// Hides known secrets, as they are and as JSON escapes them once or twice. Cheap to copy, and
/// safe to share between threads.
class mask {
public:
  /// Shorter values would match ordinary text, and are ignored.
  static constexpr size_t shortest_secret = 6;

  mask() = default;
  explicit mask(const std::vector<std::string>& secrets);

  bool empty() const { return spellings_ == nullptr; }

  /// Whether `text` holds any of the secrets; lets a caller avoid copying a large text.
  bool found_in(std::string_view text) const;

  /// Masks plain text. Returns whether anything changed.
  bool apply(std::string& text) const;

  /// Masks JSON text and leaves it valid. Returns whether anything changed.
  bool apply_to_json(std::string& json_text) const;

private:
  struct spellings;
  std::shared_ptr<const spellings> spellings_;
};

/// Adds to the secrets that this process keeps out of its log and audit records. Of the
/// values that share a `source`, such as a token that is renewed, the last few are kept.
void remember_secret(std::string_view secret, std::string_view source = "");

/// The mask of the secrets remembered so far. Cheap enough to ask for on every call.
mask known_secrets();

} // namespace graph_os::config
