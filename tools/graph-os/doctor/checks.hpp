#pragma once

#include "tools/graph-os/doctor/doctor.hpp"

namespace graph_os::doctor {

/// What every check looks at.
struct subject {
  const config::settings& values;
  config::secrets_ptr secrets;
  expected<config::fleet_catalog> catalog;
  fleet_probe probe;
  timestamp now;

  /// Whether a desktop client is likely to start this set-up.
  bool is_local_use() const {
    return values.deployment_profile == config::profile::tiny &&
           values.mcp_transport == config::transport::stdio;
  }
};

/// A failure, or a skip when only the want of `--live` caused it.
finding failed_or_untried(const std::string& message, std::string remediation);

findings check_config(const subject& set_up);
findings check_identity(const subject& set_up);
findings check_auth(const subject& set_up);
findings check_secrets(const subject& set_up);
findings check_transport(const subject& set_up);
findings check_engine(const subject& set_up);
findings check_fleet(const subject& set_up);
findings check_audit(const subject& set_up);

} // namespace graph_os::doctor
