#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/base/time.hpp"

/// Who is calling, and what that allows.
namespace graph_os {

/// What a tool may do, from the mildest to the strictest.
enum class tier : uint8_t { read, file, write };

enum class scope : uint8_t { read, write, file, audit, admin, approve };

std::string_view to_string(tier value);
std::string_view to_string(scope value);
std::optional<tier> parse_tier(std::string_view name);

/// Also reads the `kg:` spellings.
std::optional<scope> parse_scope(std::string_view name);

/// Scopes, with all that each includes.
class scope_set {
public:
  scope_set() = default;
  scope_set(std::initializer_list<scope> scopes);

  void add(scope value);
  bool has(scope value) const { return (bits_ >> static_cast<int>(value) & 1) != 0; }
  bool covers(tier value) const;
  bool empty() const { return bits_ == 0; }
  scope_set narrowed_to(scope_set most) const;

  /// The names, separated by spaces.
  std::string to_string() const;

  bool operator==(const scope_set&) const = default;

private:
  uint8_t bits_ = 0;
};

/// The owner of a session, result, approval or task.
struct principal {
  std::string issuer;
  std::string subject;

  /// 32 hex digits that stand for issuer and subject in tables, maps and folder names.
  std::string key;

  principal() = default;
  principal(std::string issuer_name, std::string subject_name);

  bool operator==(const principal& other) const { return key == other.key; }
};

/// What a verified token says.
struct caller {
  principal who;
  std::string username;
  std::string client_id;
  std::string tenant_id;
  scope_set scopes;

  /// Every scope name of the token, ours or not, for a child's `required_scopes`.
  std::vector<std::string> granted;

  /// Stands for the token, without revealing it.
  std::string token_id;
  timestamp expires = timestamp::max();

  /// Whether this is the identity that a process makes for itself on the tiny profile.
  bool local = false;

  /// Whether the caller has every one of `required`, which may name scopes that are not ours.
  bool holds(const std::vector<std::string>& required) const;
};

using caller_ptr = std::shared_ptr<const caller>;

} // namespace graph_os
