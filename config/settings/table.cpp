#include "config/settings/table.hpp"

#include "config/settings/kinds.hpp"
#include "config/settings/reference.hpp"

namespace graph_os::config {
namespace {

using std::string_view;
using std::filesystem::path;

template <class T>
setting_row row(string_view name, T settings::* field, string_view type,
                expected<T> (*read)(const json&), string_view default_text, string_view help) {
  return {{name, type, default_text, help}, [=](const json& value, const path&, settings& into) {
            return store(into.*field, read(value));
          }};
}

setting_row reference_row(string_view name, std::string settings::* field, string_view help) {
  auto result = row(name, field, "reference", read_reference, "", help);
  result.reference = field;
  return result;
}

setting_row path_row(string_view name, path settings::* field, string_view default_text,
                     string_view help) {
  return {{name, "path", default_text, help},
          [=](const json& value, const path& base, settings& into) {
            return read_trimmed(value).transform([&](const std::string& text) {
              into.*field = absolute_path(text, base, into.environment);
            });
          }};
}

} // namespace

const std::vector<setting_row>& settings_table() {
  static const std::vector<setting_row> table{
      row("DEPLOYMENT_PROFILE", &settings::deployment_profile, "choice", read_profile, "tiny",
          "`tiny`, `single-node-prod` or `enterprise`."),
      path_row("MCP_CONFIG", &settings::mcp_config, "mcp_config.json", "The fleet catalog."),
      row("LOG_LEVEL", &settings::log_level, "choice", read_log_level, "info",
          "`debug`, `info`, `warning` or `error`. The log goes to stderr."),
      row("LOG_FORMAT", &settings::log_format, "choice", read_log_format, "text",
          "`text`, or `json` for one object a line."),
      row("MCP_TRANSPORT", &settings::mcp_transport, "choice", read_transport, "stdio",
          "`stdio` or `streamable-http`; the flag is `--transport`."),
      row("MCP_HOST", &settings::mcp_host, "text", read_trimmed, "127.0.0.1",
          "The address to listen on; the flag is `--host`."),
      row("MCP_PORT", &settings::mcp_port, "number", read_port, "9000",
          "The port to listen on, or 0 for any free one; the flag is `--port`."),
      reference_row("KG_AUTH_TOKEN_REF", &settings::kg_auth_token_ref,
                    "The process identity, as a JWT."),
      row("KG_IDENTITY_OAUTH2", &settings::kg_identity_oauth2, "object", read_process_client, "",
          "The process identity, as OAuth client credentials: `token_url`, `client_id`, "
          "`client_secret` (a reference), `scope`, `audience`, `extra_params`, "
          "`token_auth_style`."),
      row("AUTH_JWT_ISSUER", &settings::auth_jwt_issuer, "text", read_trimmed, "",
          "The `iss` of every token. With no other key source, OIDC discovery starts here."),
      row("AUTH_JWT_AUDIENCE", &settings::auth_jwt_audience, "text", read_trimmed, "",
          "The `aud` that every token must name."),
      row("AUTH_JWT_ALGORITHMS", &settings::auth_jwt_algorithms, "list", read_list, "",
          "The signature algorithms to accept. Unset accepts those that fit the key."),
      row("AUTH_JWT_JWKS_URI", &settings::auth_jwt_jwks_uri, "URL", read_secure_url, "",
          "Key source: a JSON Web Key Set."),
      path_row("AUTH_JWT_PUBLIC_KEY", &settings::auth_jwt_public_key, "",
               "Key source: a PEM file of public keys or certificates."),
      reference_row("AUTH_JWT_SECRET_REF", &settings::auth_jwt_secret_ref,
                    "Key source: an HMAC secret of 32 bytes or more."),
      row("AUTH_SCOPE_MAP", &settings::auth_scope_map, "object", read_scope_map, "",
          "The provider's scopes, roles and groups, each with the scopes of ours that it gives."),
      row("AUTH_ADVERTISED_SCOPES", &settings::auth_advertised_scopes, "list", read_list,
          "read write file", "The scopes that clients are told to ask for."),
      row("AUTH_APPROVER_CLIENTS", &settings::auth_approver_clients, "list", read_list,
          "graph-os-console", "The clients whose tokens may carry `approve`."),
      row("AUTH_CONSOLE_SCOPES", &settings::auth_console_scopes, "list", read_list,
          "openid read write file approve", "The scopes that the console asks the provider for."),
      reference_row(
          "AUTH_SIGNING_KEY_REF", &settings::auth_signing_key_ref,
          "The private RSA key that `graph-os token` signs with. A server never reads it."),
      row("VAULT_ADDR", &settings::vault_addr, "text", read_trimmed, "",
          "The Vault or OpenBao server for `vault://` references."),
      row("VAULT_NAMESPACE", &settings::vault_namespace, "text", read_trimmed, "",
          "Its namespace."),
      reference_row("VAULT_TOKEN_REF", &settings::vault_token_ref,
                    "Its token, read again on each use."),
      row("GRAPH_SERVICE_ENDPOINTS", &settings::graph_service_endpoints, "list", read_endpoints, "",
          "The `postgresql://` URLs of the shared engine, in failover order. Unset is embedded "
          "SQLite."),
      reference_row("GRAPH_SERVICE_PASSWORD_REF", &settings::graph_service_password_ref,
                    "The engine's password."),
      reference_row("STATE_KEY_REF", &settings::state_key_ref,
                    "Seals session ids and request states, so that every replica can trust them. "
                    "Unset, a key is made once and kept in the shared engine."),
      row("GRAPH_QUERY_TIMEOUT", &settings::graph_query_timeout, "seconds", read_positive_seconds,
          "30", "How long one graph query may run."),
      row("GRAPH_QUERY_MEMORY_BYTES", &settings::graph_query_memory_bytes, "bytes", read_bytes,
          "256 MiB", "How much memory one graph query may hold."),
      path_row("MCP_TLS_CERTFILE", &settings::mcp_tls_certfile, "",
               "The listener's certificate chain, in PEM."),
      path_row("MCP_TLS_KEYFILE", &settings::mcp_tls_keyfile, "",
               "The listener's private key, in PEM."),
      row("MCP_TLS_TERMINATED", &settings::mcp_tls_terminated, "boolean", read_switch, "false",
          "States that a proxy ends TLS, which lets a listener off loopback run without it."),
      row("MCP_ALLOWED_HOSTS", &settings::mcp_allowed_hosts, "list", read_list, "",
          "`Host` values to serve, beside the loopback names."),
      row("MCP_ALLOWED_ORIGINS", &settings::mcp_allowed_origins, "list", read_list, "",
          "`Origin` values to serve, beside the loopback ones."),
      row("MCP_PUBLIC_BASE_URL", &settings::mcp_public_base_url, "URL", read_url, "",
          "The URL at which clients reach this service."),
      row("MCP_REPLICA_URL", &settings::mcp_replica_url, "URL", read_url, "",
          "The URL at which other replicas reach this one. Unset, it is made from the listener's "
          "address."),
      reference_row("MCP_METRICS_TOKEN_REF", &settings::mcp_metrics_token_ref,
                    "A bearer token that opens `/metrics` and nothing else."),
      row("MCP_MAX_REQUEST_BYTES", &settings::mcp_max_request_bytes, "bytes", read_bytes, "16 MiB",
          "The largest request."),
      row("MCP_MAX_RESULT_BYTES", &settings::mcp_max_result_bytes, "bytes", read_bytes, "256 MiB",
          "The largest message from a child."),
      row("MCP_MAX_SESSIONS", &settings::mcp_max_sessions, "number", read_positive, "10000",
          "How many sessions may be open at once."),
      row("MCP_SESSION_IDLE_TIMEOUT", &settings::mcp_session_idle_timeout, "seconds",
          read_positive_seconds, "3600", "How long an unused HTTP session lasts."),
      row("MCP_MAX_MOUNTED_TOOLS", &settings::mcp_max_mounted_tools, "number", read_positive,
          "1000", "How many tools one session may load."),
      row("MCP_MAX_CONNECTIONS", &settings::mcp_max_connections, "number", read_positive, "512",
          "How many connections to children may be open, over the whole fleet."),
      row("MCP_MAX_STARTS", &settings::mcp_max_starts, "number", read_positive, "8",
          "How many children may be starting at once."),
      row("MCP_FORM_TIMEOUT", &settings::mcp_form_timeout, "seconds", read_positive_seconds, "50",
          "How long a call waits for the answer to a confirmation form."),
      row("MCP_ALWAYS_LOAD", &settings::mcp_always_load, "list", read_list, "",
          "Servers whose tools are listed from the start."),
      row("MCP_ALWAYS_LOAD_TOOLS", &settings::mcp_always_load_tools, "list", read_list, "",
          "Tools that are listed from the start."),
      row("RESULT_INLINE_BYTES", &settings::result_inline_bytes, "bytes", read_bytes, "32768",
          "Larger results are stored and paged."),
      row("RESULT_TTL", &settings::result_ttl, "seconds", read_positive_seconds, "86400",
          "How long a stored result is kept."),
      row("RESULT_QUOTA_BYTES", &settings::result_quota_bytes, "bytes", read_bytes, "1 GiB",
          "How much one principal's stored results may take."),
      row("RESULT_TOTAL_BYTES", &settings::result_total_bytes, "bytes", read_bytes, "4 GiB",
          "How much all stored results may take."),
      row("RATE_LIMIT_PER_SECOND", &settings::rate_limit_per_second, "number", read_count, "1000",
          "Calls a second for each principal; 0 is no limit."),
      row("PREAPPROVED_TOOLS", &settings::preapproved_tools, "list", read_list, "",
          "Globs of built-in write tools that run without confirmation."),
      path_row("WORKSPACE_ROOT", &settings::workspace_root, "",
               "Where `workspace_file` works. Unset leaves that tool out."),
      reference_row("AUDIT_KEY_REF", &settings::audit_key_ref,
                    "Keys the audit log's hash chain. The enterprise profile requires it."),
      row("AUDIT_RETENTION_DAYS", &settings::audit_retention_days, "number", read_count, "0",
          "Audit files older than this are deleted; 0 keeps them all."),
      row("TASK_MAX_AUTHORITY", &settings::task_max_authority, "seconds", read_positive_seconds,
          "3600", "How long a task may act for its submitter before it waits for `resume_task`."),
      row("EMBEDDINGS_URL", &settings::embeddings_url, "URL", read_secure_url, "",
          "An OpenAI-compatible embeddings endpoint, for hybrid tool search."),
      row("EMBEDDINGS_MODEL", &settings::embeddings_model, "text", read_trimmed, "", "Its model."),
      reference_row("EMBEDDINGS_KEY_REF", &settings::embeddings_key_ref, "Its API key."),
      row("FINDINGS_LLM_URL", &settings::findings_llm_url, "URL", read_secure_url, "",
          "An OpenAI-compatible chat endpoint that explains audit findings."),
      row("FINDINGS_LLM_MODEL", &settings::findings_llm_model, "text", read_trimmed, "",
          "Its model."),
      reference_row("FINDINGS_LLM_KEY_REF", &settings::findings_llm_key_ref, "Its API key."),
      row("OTEL_EXPORTER_OTLP_ENDPOINT", &settings::otel_exporter_otlp_endpoint, "URL", read_url,
          "", "An OTLP/HTTP collector. Spans go to `/v1/traces` under it."),
      reference_row("OTEL_EXPORTER_OTLP_HEADERS_REF", &settings::otel_exporter_otlp_headers_ref,
                    "Headers for the collector, as `name=value,name=value`."),
      row("OTEL_SERVICE_NAME", &settings::otel_service_name, "text", read_trimmed, "graph-os",
          "The `service.name` of the spans."),
      row("OTEL_TRACES_PERCENT", &settings::otel_traces_percent, "number", read_count, "100",
          "The share of calls that get a span, of those that bring no trace context."),
      row("ACTOR_THREADS", &settings::actor_threads, "number", read_pool_size, "auto",
          "Threads that run the event loop. `auto` is half the CPUs that the process may use, at "
          "least 1."),
      row("ACTOR_SESSION_POOL", &settings::actor_session_pool, "number", read_pool_size, "auto",
          "Actors that serve requests with no session."),
      row("ACTOR_CATALOG_POOL", &settings::actor_catalog_pool, "number", read_pool_size, "auto",
          "Children's listings that are read and indexed at once."),
      row("ACTOR_STORAGE_POOL", &settings::actor_storage_pool, "number", read_pool_size, "auto",
          "Workers that run storage queries."),
  };
  return table;
}

} // namespace graph_os::config
