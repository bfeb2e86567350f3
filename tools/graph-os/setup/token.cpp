#include <fmt/format.h>

#include "config/base/text.hpp"
#include "config/identity/claims.hpp"
#include "config/identity/jws.hpp"
#include "config/identity/validator.hpp"
#include "config/settings/values.hpp"
#include "tools/graph-os/setup/commands.hpp"
#include "transports/fetch/fetch.hpp"

namespace graph_os::setup {
namespace {

expected<std::string> issue_token(const json& claims, const config::settings& values,
                                  const config::token_policy& policy,
                                  const config::secrets& secrets) {
  bool hmac = values.auth_signing_key_ref.empty();
  auto algorithm = !hmac                       ? "RS256"
                   : policy.algorithms.empty() ? "HS256"
                                               : policy.algorithms.front();
  return secrets.resolve(hmac ? values.auth_jwt_secret_ref : values.auth_signing_key_ref)
      .and_then([&](const std::string& key) { return config::sign_token(claims, algorithm, key); })
      .transform_error([&](const error& cause) {
        return error{(hmac ? "AUTH_JWT_SECRET_REF: " : "AUTH_SIGNING_KEY_REF: ") + cause.message};
      });
}

void warn_about_scopes(const std::vector<std::string_view>& names, scope_set held,
                       const config::settings& values) {
  for (auto name : names) {
    auto ours = parse_scope(name);
    if (!ours && !values.auth_scope_map.contains(name))
      log::warning("\"{}\" is none of our scopes; only a child's required_scopes can use it", name);
    if (ours == scope::approve && !held.has(scope::approve))
      log::warning("approve counts only with a --client that is in AUTH_APPROVER_CLIENTS");
  }
}

cli::exit_code run_token(const cli::arguments& given) {
  constexpr auto usage = cli::exit_code::wrong_usage;
  auto values = cli::load_settings();
  if (values.auth_signing_key_ref.empty() && values.auth_jwt_secret_ref.empty())
    throw cli::stop{usage,
                    "there is no key to sign with: AUTH_SIGNING_KEY_REF is not set. `graph-os "
                    "init --profile single-node-prod --local-issuer` makes one"};
  auto lifetime = config::read_positive_seconds(given.get("--ttl", "3600"));
  if (!lifetime)
    throw cli::stop{usage, "--ttl " + lifetime.error().message};
  auto scopes = given.get("--scope", "read");
  auto names = split(scopes, " ,");
  auto policy = cli::or_stop(config::read_policy(values), usage);
  auto now = std::chrono::system_clock::now();
  auto claims = config::make_claims(policy, given.get("--subject"),
                                    fmt::to_string(fmt::join(names, " ")), now, *lifetime);
  if (given.has("--client"))
    claims["client_id"] = given.get("--client");

  auto secrets = std::make_shared<config::secrets>(values, make_fetcher());
  auto token = cli::or_stop(issue_token(claims, values, policy, *secrets), usage);
  auto checked = cli::or_stop(config::make_validator(values, secrets), usage)->verify(token, now);
  if (!checked && checked.error().cause != config::token_error::kind::no_scope)
    throw cli::stop{usage, "this set-up would refuse the token: " + checked.error().message};
  warn_about_scopes(names, checked ? (*checked)->scopes : scope_set{}, values);
  fmt::print("{}\n", token);
  return cli::exit_code::fine;
}

} // namespace

cli::command token_command() {
  return {"token",
          "Print a caller's token, signed by the local issuer",
          {{.name = "--subject", .help = "Whose token it is", .required = true},
           {"--scope", "Such as \"read write\"; read by default"},
           {"--ttl", "Seconds until it expires; 3600 by default"},
           {"--client", "The client that it is for"}},
          run_token};
}

} // namespace graph_os::setup
