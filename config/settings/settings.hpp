#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "config/base/access.hpp"
#include "config/base/error.hpp"
#include "config/base/log.hpp"
#include "config/base/time.hpp"
#include "config/settings/environment.hpp"

namespace graph_os::config {

enum class profile : uint8_t { tiny, single_node_prod, enterprise };

enum class transport : uint8_t { stdio, streamable_http };

enum class log_format : uint8_t { text, json };

std::string_view to_string(profile value);

/// An OAuth client: `KG_IDENTITY_OAUTH2`, or a remote child's `oauth` key.
struct oauth_client {
  std::string token_url;
  std::string client_id;
  std::string client_secret;
  std::string scope;
  std::string audience;
  string_map extra_params;

  /// "basic" or "body": where the client's credentials go in a token request.
  std::string token_auth_style = "basic";

  bool operator==(const oauth_client&) const = default;
};

/// The provider's scope, role and group names, and the scopes of ours that each gives.
using scope_map = std::map<std::string, scope_set, std::less<>>;

/// Every setting, under its name in lower case. The table in table.cpp gives each its default and
/// help, so start from `default_settings` or `load_settings`. Empty text means unset. A field that
/// ends in `_ref` holds a secret reference, never the secret.
struct settings {
  std::filesystem::path config_folder;
  std::filesystem::path state_folder;

  /// The variables that the settings were read from; `${VAR}` and `env://` read these too.
  string_map environment;

  /// Where each setting that is not at its default came from: "flag", "environment" or "file".
  string_map origins;

  /// What is odd but harmless, such as an unknown key in the file.
  std::vector<std::string> warnings;

  profile deployment_profile{};
  std::filesystem::path mcp_config;
  log::level log_level{};
  config::log_format log_format{};

  transport mcp_transport{};
  std::string mcp_host;
  uint16_t mcp_port{};

  std::string kg_auth_token_ref;
  std::optional<oauth_client> kg_identity_oauth2;
  std::string auth_jwt_issuer;
  std::string auth_jwt_audience;
  std::vector<std::string> auth_jwt_algorithms;
  std::string auth_jwt_jwks_uri;
  std::filesystem::path auth_jwt_public_key;
  std::string auth_jwt_secret_ref;
  scope_map auth_scope_map;
  std::vector<std::string> auth_advertised_scopes;
  std::vector<std::string> auth_approver_clients;
  std::vector<std::string> auth_console_scopes;
  std::string auth_signing_key_ref;

  std::string vault_addr;
  std::string vault_namespace;
  std::string vault_token_ref;

  std::vector<std::string> graph_service_endpoints;
  std::string graph_service_password_ref;
  std::string state_key_ref;
  duration graph_query_timeout{};
  size_t graph_query_memory_bytes{};

  std::filesystem::path mcp_tls_certfile;
  std::filesystem::path mcp_tls_keyfile;
  bool mcp_tls_terminated{};

  /// Beside the loopback names, which are always allowed.
  std::vector<std::string> mcp_allowed_hosts;
  std::vector<std::string> mcp_allowed_origins;
  std::string mcp_public_base_url;
  std::string mcp_replica_url;
  std::string mcp_metrics_token_ref;

  size_t mcp_max_request_bytes{};
  size_t mcp_max_result_bytes{};
  size_t mcp_max_sessions{};
  duration mcp_session_idle_timeout{};
  size_t mcp_max_mounted_tools{};
  size_t mcp_max_connections{};
  size_t mcp_max_starts{};
  duration mcp_form_timeout{};
  std::vector<std::string> mcp_always_load;
  std::vector<std::string> mcp_always_load_tools;

  /// `MCP_CHILD_<KEY>`: the text of each value, by `<KEY>`. The catalog reads them.
  string_map mcp_child;

  size_t result_inline_bytes{};
  duration result_ttl{};
  size_t result_quota_bytes{};
  size_t result_total_bytes{};
  size_t rate_limit_per_second{};
  std::vector<std::string> preapproved_tools;
  std::filesystem::path workspace_root;

  std::string audit_key_ref;

  /// 0 keeps everything.
  size_t audit_retention_days{};
  duration task_max_authority{};

  std::string embeddings_url;
  std::string embeddings_model;
  std::string embeddings_key_ref;
  std::string findings_llm_url;
  std::string findings_llm_model;
  std::string findings_llm_key_ref;

  std::string otel_exporter_otlp_endpoint;
  std::string otel_exporter_otlp_headers_ref;
  std::string otel_service_name;
  size_t otel_traces_percent{};

  size_t actor_threads{};
  size_t actor_session_pool{};
  size_t actor_catalog_pool{};
  size_t actor_storage_pool{};

  std::filesystem::path config_file() const { return config_folder / "config.json"; }
};

/// Reads the settings: a flag beats the environment, which beats config.json, which beats the
/// default. `flags` is keyed by setting name, such as MCP_PORT. Creates no file or folder. An error
/// names the setting, or the line and column, and calls for exit code 2.
expected<settings> load_settings(const string_map& environment, const string_map& flags = {});

/// Every default, in the folders that `environment` names. Reads no file.
expected<settings> locate_folders(const string_map& environment);

/// Every default, with the config and the state in `folder`/config and `folder`/state.
settings default_settings(const std::filesystem::path& folder);

/// One row of the settings table, for help texts and the reference page.
struct setting_description {
  std::string_view name;
  std::string_view type;

  /// Empty when there is none.
  std::string_view default_text;
  std::string_view help;
};

std::vector<setting_description> describe_settings();

/// The settings that hold a secret reference and are set, by name.
string_map secret_references(const settings& values);

/// How many CPUs this process may use, given its affinity and its cgroup's quota.
size_t usable_cpus();

} // namespace graph_os::config
