#include "config/catalog_file/inspect.hpp"
#include "config/catalog_file/placeholders.hpp"
#include "config/identity/process_identity.hpp"
#include "config/settings/url.hpp"
#include "tools/graph-os/doctor/checks.hpp"

namespace graph_os::doctor {
namespace {

void check_reference(const std::string& owner, std::string_view reference, const subject& set_up,
                     findings& found) {
  namespace fs = std::filesystem;
  if (auto value = set_up.secrets->resolve(reference); !value) {
    found.push_back(failed_or_untried(fmt::format("{}: {}", owner, value.error().message),
                                      "Provide the secret, or correct the reference."));
    return;
  }
  auto file = config::referenced_file(reference, set_up.values);
  std::error_code ignored;
  if (!file.empty() &&
      (fs::status(file, ignored).permissions() & fs::perms::others_read) != fs::perms::none)
    found.push_back({status::warn,
                     owner + ": every user of this machine can read the secret's file",
                     "Run `chmod 600` on the file."});
}

void check_entry_secrets(const config::child_entry& entry, const subject& set_up, findings& found) {
  auto owner = fmt::format("fleet entry \"{}\"", entry.name);
  auto target = entry.target;
  config::for_each_value(target, [&](std::string_view key, std::string& value) {
    if (!config::literal_credentials(key, value).empty())
      found.push_back({status::warn, owner + " has a credential written out in the catalog",
                       "Store it with `graph-os secret set NAME`, and write secret://NAME in its "
                       "place, or ${secret://NAME} inside a longer value."});
    for (const auto& part : config::find_placeholders(value))
      if (entry.usable() && config::is_reference(part.name))
        check_reference(owner, part.name, set_up, found);
  });
}

} // namespace

findings check_identity(const subject& set_up) {
  auto identity = config::start_identity(set_up.values, set_up.secrets, set_up.now);
  auto who = identity.and_then([&](const auto& started) { return started->current(set_up.now); });
  if (!who)
    return {failed_or_untried(
        who.error().message,
        "Give exactly one of KG_AUTH_TOKEN_REF and KG_IDENTITY_OAUTH2, whose token is current, has "
        "AUTH_JWT_ISSUER as its iss and AUTH_JWT_AUDIENCE in its aud, and has a scope of ours.")};
  if ((*who)->local)
    return {{status::ok, "the local identity, made in memory for each process"}};
  findings found{{status::ok, fmt::format("the process token is valid, with the scopes \"{}\"",
                                          (*who)->scopes.to_string())}};
  if (auto left = (*who)->expires - set_up.now;
      !set_up.values.kg_identity_oauth2 && left < std::chrono::days{7})
    found.push_back({status::warn,
                     fmt::format("the process token expires in {} minutes",
                                 std::chrono::floor<std::chrono::minutes>(left).count()),
                     "Have something replace the secret behind KG_AUTH_TOKEN_REF in time (no "
                     "restart is needed), or use KG_IDENTITY_OAUTH2, which renews itself."});
  return found;
}

findings check_auth(const subject& set_up) {
  if (config::choose_identity(set_up.values) == config::identity_source::local)
    return {{status::ok, "only the local client is served, so no token is accepted from outside"}};
  auto keys = config::make_validator(set_up.values, set_up.secrets).and_then([&](const auto& made) {
    return made->refresh_keys(set_up.now);
  });
  if (!keys)
    return {
        failed_or_untried(keys.error().message,
                          "Set AUTH_JWT_ISSUER and AUTH_JWT_AUDIENCE, and at most one of "
                          "AUTH_JWT_JWKS_URI, AUTH_JWT_PUBLIC_KEY and AUTH_JWT_SECRET_REF; with "
                          "none, the issuer must answer OIDC discovery.")};
  return {{status::ok, "the token policy is complete and its keys can be read"}};
}

findings check_secrets(const subject& set_up) {
  findings found;
  for (const auto& [name, reference] : config::secret_references(set_up.values))
    check_reference(name, reference, set_up, found);
  if (set_up.catalog)
    for (const auto& entry : set_up.catalog->entries)
      check_entry_secrets(entry, set_up, found);
  if (found.empty())
    found.push_back({status::ok, "every reference resolves, and no credential is written out"});
  return found;
}

} // namespace graph_os::doctor
