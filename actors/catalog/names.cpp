#include "actors/catalog/names.hpp"

#include <algorithm>

#include "config/base/crypto.hpp"

namespace graph_os::cataloguing {
namespace {

constexpr size_t max_name_bytes = 48;
constexpr size_t hash_digits = 8;
constexpr size_t room_before_hash = max_name_bytes - hash_digits - 1;

/// A long prefix gives way to the tool's own name, down to this length.
constexpr size_t kept_of_prefix = 12;

std::string with_allowed_characters(std::string_view text) {
  std::string allowed;
  for (auto c : text) {
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-')
      allowed += c;
    else if (c == '_' || !allowed.ends_with('_'))
      allowed += '_';
  }
  return allowed;
}

std::string with_prefix(std::string_view prefix, std::string_view name) {
  return fmt::format("{}{}{}", prefix, prefix.empty() ? "" : "__", name);
}

} // namespace

std::string exposed_name(const config::child_entry& entry, std::string_view own_name, bool taken) {
  auto plain = with_prefix(entry.prefix, own_name);
  if (!taken && plain.size() <= max_name_bytes && with_allowed_characters(plain) == plain)
    return plain;
  auto name = with_allowed_characters(own_name);
  auto prefix = with_allowed_characters(entry.prefix);
  auto room = room_before_hash - std::min(room_before_hash, name.size() + 2);
  prefix.resize(std::min(prefix.size(), std::max(room, kept_of_prefix)));
  auto hash = sha256_hex(fmt::format("{}\n{}\n{}", entry.name, taken, own_name));
  return with_prefix(prefix, name).substr(0, room_before_hash) + "_" + hash.substr(0, hash_digits);
}

bool could_own(const config::child_entry& entry, std::string_view name) {
  auto prefix = with_allowed_characters(entry.prefix);
  if (prefix.size() > kept_of_prefix)
    return name.starts_with(prefix.substr(0, kept_of_prefix));
  return name.starts_with(with_prefix(prefix, ""));
}

} // namespace graph_os::cataloguing
