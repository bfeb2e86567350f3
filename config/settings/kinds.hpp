#pragma once

#include "config/settings/values.hpp"

/// The readers of particular settings.
namespace graph_os::config {

expected<std::string> read_trimmed(const json& value);
expected<std::string> read_reference(const json& value);
expected<std::string> read_url(const json& value);
expected<std::string> read_secure_url(const json& value);
expected<uint16_t> read_port(const json& value);
expected<profile> read_profile(const json& value);
expected<transport> read_transport(const json& value);
expected<log::level> read_log_level(const json& value);
expected<log_format> read_log_format(const json& value);
expected<scope_map> read_scope_map(const json& value);
expected<std::optional<oauth_client>> read_process_client(const json& value);
expected<std::vector<std::string>> read_endpoints(const json& value);

/// A number of threads or actors, or "auto".
expected<size_t> read_pool_size(const json& value);

} // namespace graph_os::config
