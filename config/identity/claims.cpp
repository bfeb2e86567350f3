#include "config/identity/claims.hpp"

#include <algorithm>

#include "config/base/crypto.hpp"
#include "config/base/text.hpp"
#include "config/identity/jws.hpp"
#include "config/settings/url.hpp"
#include "config/settings/values.hpp"

namespace graph_os::config {
namespace {

/// A string, or the strings of an array.
std::vector<std::string_view> strings_of(const json& claim) {
  std::vector<std::string_view> strings;
  if (!claim.is_object())
    for (const auto& item : claim)
      if (item.is_string())
        strings.emplace_back(item.get_ref<const std::string&>());
  return strings;
}

std::string first_claim(const json& claims, std::initializer_list<std::string_view> names) {
  for (auto name : names)
    if (auto value = string_member(claims, name); !value.empty())
      return std::string{value};
  return "";
}

timestamp time_of(const json& claim) {
  // The year 2200: a later time would overflow the clock.
  auto seconds = std::clamp(claim.get<double>(), 0.0, 7'258'118'400.0);
  return timestamp{std::chrono::seconds{static_cast<int64_t>(seconds)}};
}

/// The roles and groups, wherever the common providers put them.
std::vector<std::string_view> memberships(const json& claims, const token_policy& policy) {
  auto names = strings_of(member(member(claims, "realm_access"), "roles"));
  auto add = [&](const json& claim) { std::ranges::copy(strings_of(claim), back_inserter(names)); };
  add(member(member(member(claims, "resource_access"), policy.audience), "roles"));
  for (const auto& [claim, value] : claims.items()) {
    // Auth0 and Cognito put a namespace in front.
    auto name = claim.substr(claim.find_last_of("/:") + 1);
    if (name == "roles" || name == "groups" || claim == "permissions")
      add(value);
  }
  return names;
}

bool is_approver_client(const json& claims, const token_policy& policy) {
  return std::ranges::any_of(policy.approver_clients, [&](const std::string& client) {
    return !client.empty() &&
           (client == string_member(claims, "client_id") || client == string_member(claims, "azp"));
  });
}

void read_token_scopes(const json& claims, const token_policy& policy, caller& who) {
  auto add_mapped = [&](std::string_view name) {
    auto found = policy.mapped_scopes.find(name);
    if (found == policy.mapped_scopes.end())
      return false;
    for (auto ours :
         {scope::read, scope::write, scope::file, scope::audit, scope::admin, scope::approve})
      if (found->second.has(ours))
        who.scopes.add(ours);
    return true;
  };
  for (const auto* claim : {"scope", "scp"})
    for (auto text : strings_of(member(claims, claim)))
      for (auto name : split(text, " "))
        who.granted.emplace_back(name);
  // A mapping replaces a name's own meaning, so a provider's "admin" need not be ours.
  for (const auto& name : who.granted)
    if (auto ours = parse_scope(name); !add_mapped(name) && ours)
      who.scopes.add(*ours);
  for (auto name : memberships(claims, policy))
    add_mapped(name);
  if (!is_approver_client(claims, policy))
    who.scopes = who.scopes.narrowed_to({scope::admin});
}

expected<std::string> read_algorithm(const std::string& written, bool hmac) {
  auto name = to_upper(written);
  if (name.starts_with("ED"))
    name[1] = 'd';
  if (!is_known_algorithm(name))
    return fail(
        "AUTH_JWT_ALGORITHMS has \"{}\"; it takes RS, PS, ES and HS 256, 384 and 512, and "
        "EdDSA",
        printable(shortened(written, 20)));
  if (name.starts_with("HS") != hmac)
    return fail(
        "AUTH_JWT_ALGORITHMS has {}, but the HS algorithms go with AUTH_JWT_SECRET_REF and "
        "the others with public keys",
        name);
  return name;
}

} // namespace

expected<token_policy> read_policy(const settings& values) {
  if (values.auth_jwt_issuer.empty() || values.auth_jwt_audience.empty())
    return fail(
        "AUTH_JWT_{} is not set; tokens are checked against AUTH_JWT_ISSUER and "
        "AUTH_JWT_AUDIENCE",
        values.auth_jwt_issuer.empty() ? "ISSUER" : "AUDIENCE");
  bool hmac = !values.auth_jwt_secret_ref.empty();
  auto sources = std::ranges::count(
      std::array{hmac, !values.auth_jwt_jwks_uri.empty(), !values.auth_jwt_public_key.empty()},
      true);
  if (sources > 1)
    return fail("set only one of AUTH_JWT_JWKS_URI, AUTH_JWT_PUBLIC_KEY and AUTH_JWT_SECRET_REF");
  if (auto secure = check_secure_url(values.auth_jwt_issuer); sources == 0 && !secure)
    return fail(
        "AUTH_JWT_ISSUER {}; or else name the keys with AUTH_JWT_JWKS_URI, "
        "AUTH_JWT_PUBLIC_KEY or AUTH_JWT_SECRET_REF",
        secure.error().message);
  token_policy policy{values.auth_jwt_issuer,
                      values.auth_jwt_audience,
                      {},
                      values.auth_scope_map,
                      values.auth_approver_clients};
  for (const auto& written : values.auth_jwt_algorithms)
    if (auto read = store(policy.algorithms.emplace_back(), read_algorithm(written, hmac)); !read)
      return fail(read.error());
  return policy;
}

expected<caller> read_claims(const json& claims, const token_policy& policy, timestamp now) {
  if (string_member(claims, "iss") != policy.issuer)
    return fail("the token is from another issuer");
  if (!std::ranges::contains(strings_of(member(claims, "aud")), policy.audience))
    return fail("the token is for another audience");
  const auto& expiry = member(claims, "exp");
  if (!expiry.is_number())
    return fail("the token has no expiry time");
  if (now >= time_of(expiry) + clock_leeway)
    return fail("the token has expired");
  if (const auto& start = member(claims, "nbf");
      !start.is_null() && (!start.is_number() || now < time_of(start) - clock_leeway))
    return fail("the token is not valid yet");
  // Keycloak signs its other tokens with the same key and header.
  if (auto type = string_member(claims, "typ");
      type == "ID" || type == "Refresh" || type == "Offline" || type == "Logout")
    return fail("the token is not an access token");
  auto subject = first_claim(claims, {"sub"});
  if (subject.empty())
    return fail("the token has no subject");

  caller who{.who = {policy.issuer, subject},
             .username = first_claim(claims, {"preferred_username", "username", "upn", "email"}),
             .client_id = first_claim(claims, {"client_id", "azp", "cid", "appid"}),
             .tenant_id = read_text(member(claims, "tenant_id")).value_or(""),
             .expires = time_of(expiry) + clock_leeway};
  read_token_scopes(claims, policy, who);
  return who;
}

json make_claims(const token_policy& policy, std::string_view subject, std::string_view scopes,
                 timestamp now, duration lifetime) {
  using clock = std::chrono::system_clock;
  return {{"iss", policy.issuer},
          {"aud", policy.audience},
          {"sub", subject},
          {"scope", scopes},
          {"iat", clock::to_time_t(now)},
          {"exp", clock::to_time_t(now + lifetime)},
          {"jti", random_id()}};
}

} // namespace graph_os::config
