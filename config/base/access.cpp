#include "config/base/access.hpp"

#include <algorithm>

#include "config/base/crypto.hpp"

namespace graph_os {
namespace {

constexpr std::array<std::string_view, 3> tier_names{"read", "file", "write"};
constexpr std::array<std::string_view, 6> scope_names{"read",  "write", "file",
                                                      "audit", "admin", "approve"};

template <class Enum, size_t Size>
std::optional<Enum> named(const std::array<std::string_view, Size>& names, std::string_view name) {
  auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end())
    return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

} // namespace

std::string_view to_string(tier value) {
  return tier_names[static_cast<size_t>(value)];
}

std::string_view to_string(scope value) {
  return scope_names[static_cast<size_t>(value)];
}

std::optional<tier> parse_tier(std::string_view name) {
  return named<tier>(tier_names, name);
}

std::optional<scope> parse_scope(std::string_view name) {
  if (name == "kg:read" || name == "kg:write" || name == "kg:admin")
    name.remove_prefix(3);
  return named<scope>(scope_names, name);
}

scope_set::scope_set(std::initializer_list<scope> scopes) {
  for (auto value : scopes)
    add(value);
}

void scope_set::add(scope value) {
  bits_ |= 1 << static_cast<int>(value);
  if (value == scope::write || value == scope::file)
    add(scope::read);
  if (value == scope::admin)
    for (auto included : {scope::write, scope::file, scope::audit})
      add(included);
}

bool scope_set::covers(tier value) const {
  return has(value == tier::read ? scope::read : value == tier::file ? scope::file : scope::write);
}

scope_set scope_set::narrowed_to(scope_set most) const {
  most.bits_ &= bits_;
  return most;
}

std::string scope_set::to_string() const {
  std::string names;
  for (size_t i = 0; i < scope_names.size(); ++i)
    if (has(static_cast<scope>(i)))
      names.append(names.empty() ? "" : " ").append(scope_names[i]);
  return names;
}

principal::principal(std::string issuer_name, std::string subject_name)
    : issuer{std::move(issuer_name)},
      subject{std::move(subject_name)},
      key{to_hex(sha256({sha256({issuer}), subject}).substr(0, 16))} {}

bool caller::holds(const std::vector<std::string>& required) const {
  return std::all_of(required.begin(), required.end(), [this](const auto& name) {
    auto ours = parse_scope(name);
    return ours ? scopes.has(*ours)
                : std::find(granted.begin(), granted.end(), name) != granted.end();
  });
}

} // namespace graph_os
