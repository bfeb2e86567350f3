#include <fcntl.h>
#include <unistd.h>

#include "config/base/crypto.hpp"
#include "config/base/files.hpp"
#include "config/base/text.hpp"
#include "config/identity/claims.hpp"
#include "config/identity/jws.hpp"
#include "config/identity/process_identity.hpp"
#include "config/settings/kinds.hpp"
#include "tools/graph-os/setup/commands.hpp"

namespace graph_os::setup {
namespace {

/// What init writes, all made before the first file is.
struct new_config {
  json settings;
  config::string_map files;
};

void add_local_issuer(new_config& made) {
  // Its key lies beside it, so a short life would add an outage and no safety.
  constexpr std::chrono::days process_token_life{3650};
  config::token_policy policy{.issuer = "urn:graph-os:local-issuer", .audience = "graph-os"};
  auto key = cli::or_stop(config::generate_rsa_key());
  auto claims = config::make_claims(policy, "graph-os:process", "admin",
                                    std::chrono::system_clock::now(), process_token_life);
  made.files["issuer.key"] = key.private_pem;
  made.files["issuer.pub"] = key.public_pem;
  made.files["process.jwt"] = cli::or_stop(config::sign_token(claims, "RS256", key.private_pem));
  made.settings.update({{"AUTH_JWT_ISSUER", policy.issuer},
                        {"AUTH_JWT_AUDIENCE", policy.audience},
                        {"AUTH_JWT_ALGORITHMS", "RS256"},
                        {"AUTH_JWT_PUBLIC_KEY", "issuer.pub"},
                        {"AUTH_SIGNING_KEY_REF", "file://issuer.key"},
                        {"KG_AUTH_TOKEN_REF", "file://process.jwt"}});
}

/// Keeps the provider's settings that the environment gives, and leaves a blank for the rest.
void add_provider(new_config& made, const config::settings& values) {
  made.settings.update(
      {{"AUTH_JWT_ISSUER", ""}, {"AUTH_JWT_AUDIENCE", ""}, {"KG_IDENTITY_OAUTH2", nullptr}});
  for (const auto& setting : config::describe_settings()) {
    std::string name{setting.name};
    if ((name.starts_with("AUTH_") || name.starts_with("KG_")) && values.origins.contains(name)) {
      json text = config::value_of(values.environment, name);
      made.settings[name] = config::read_object(text).value_or(text);
    }
  }
  if (!values.auth_jwt_public_key.empty())
    made.settings["AUTH_JWT_PUBLIC_KEY"] = values.auth_jwt_public_key;
}

void write_config(const config::settings& values, config::profile profile, bool local_issuer) {
  new_config made{{{"DEPLOYMENT_PROFILE", to_string(profile)}}};
  if (local_issuer)
    add_local_issuer(made);
  else if (profile != config::profile::tiny)
    add_provider(made, values);
  if (profile == config::profile::enterprise) {
    made.files["audit.key"] = random_id(32);
    made.settings["AUDIT_KEY_REF"] = "file://audit.key";
  }
  for (const auto& [name, content] : made.files)
    if (exists(values.config_folder / name))
      throw cli::stop{cli::exit_code::failed,
                      fmt::format("{} exists, and init overwrites nothing; move it away first",
                                  (values.config_folder / name).string())};
  made.files["config.json"] = dump(made.settings, 2) + "\n";
  for (const auto& [name, content] : made.files)
    if (create_file(values.config_folder / name, content))
      fmt::print(stderr, "Wrote {}\n", printable((values.config_folder / name).string()));
}

void print_next_steps(const config::settings& values) {
  if (!config::choose_identity(values)) {
    fmt::print(stderr,
               "\nFill in your identity provider's AUTH_JWT_ISSUER, AUTH_JWT_AUDIENCE and "
               "KG_IDENTITY_OAUTH2 in config.json,\nthen run `graph-os doctor --live`.\n");
  } else if (!values.auth_signing_key_ref.empty()) {
    fmt::print(stderr,
               "\nServe the network:  graph-os --transport streamable-http\n"
               "Make a token:       graph-os token --subject NAME --scope \"read write\" --ttl "
               "86400\nClients send it as a bearer token to http://127.0.0.1:{}/mcp\n",
               values.mcp_port);
  }
  fmt::print(stderr,
             "\nAdd servers with `graph-os import FILE`. A local client starts graph-os "
             "with this entry:\n");
  fmt::print("{}\n", launcher_entry);
}

cli::exit_code run_init(const cli::arguments& given) {
  auto values = cli::load_settings();
  auto profile = config::read_profile(
      given.get("--profile", std::string{to_string(values.deployment_profile)}));
  if (!profile)
    throw cli::stop{cli::exit_code::wrong_usage, "--profile " + profile.error().message};
  bool local_issuer = given.has("--local-issuer");
  auto file = values.config_file();
  if (!exists(file))
    write_config(values, *profile, local_issuer);
  else if (*profile == values.deployment_profile &&
           (!local_issuer || !values.auth_signing_key_ref.empty()))
    fmt::print(stderr, "Kept {}\n", printable(file.string()));
  else
    throw cli::stop{cli::exit_code::failed,
                    fmt::format("{} exists with another set-up, and init overwrites nothing; move "
                                "it away, or point AGENT_UTILITIES_CONFIG_DIR at a new folder",
                                file.string())};
  fmt::print(stderr, "{} {}\n", create_catalog(values) ? "Wrote" : "Kept",
             printable(values.mcp_config.string()));
  print_next_steps(cli::load_settings());
  return cli::exit_code::fine;
}

} // namespace

bool create_file(const std::filesystem::path& file, std::string_view content) {
  auto written =
      exists(file.parent_path()) ? expected<void>{} : make_private_folder(file.parent_path());
  if (written) {
    descriptor fd{::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    if (!fd && errno == EEXIST)
      return false;
    written = fd ? write_all(fd.get(), content) : fail(system_error());
    if (fd && !written)
      ::unlink(file.c_str());
  }
  if (!written)
    throw cli::stop{cli::exit_code::failed, fmt::format("{} cannot be written: {}", file.string(),
                                                        written.error().message)};
  return true;
}

bool create_catalog(const config::settings& values) {
  return create_file(values.mcp_config, "{\n  \"mcpServers\": {\n  }\n}\n");
}

cli::command init_command() {
  return {"init",
          "Write a config, overwriting nothing, and print the launcher entry",
          {{"--profile", "tiny (the default), single-node-prod or enterprise"},
           {"--local-issuer", "Make a signing key and a process token, for a team with no provider",
            cli::option::takes::nothing}},
          run_init};
}

} // namespace graph_os::setup
