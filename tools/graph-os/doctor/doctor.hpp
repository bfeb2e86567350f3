#pragma once

#include "tools/graph-os/doctor/probe.hpp"

/// Checks of the set-up. What they say holds no secret, endpoint, user name or file path, so a
/// report can be pasted anywhere.
namespace graph_os::doctor {

/// From the best to the worst.
enum class status : uint8_t { skip, ok, warn, fail };

std::string_view to_string(status value);

struct finding {
  doctor::status status;
  std::string detail;
  std::string remediation;
};

using findings = std::vector<finding>;

/// One check: the status of its worst finding, and the words of all, a line each.
struct check_result : finding {
  std::string_view name;
};

struct options {
  /// Empty runs every check.
  std::vector<std::string> only;

  /// With both, the provider, the vault and the children are contacted.
  std::shared_ptr<const config::http_fetcher> fetcher;
  fleet_probe probe;
};

std::vector<std::string_view> check_names();

std::vector<check_result> run_checks(const expected<config::settings>& loaded,
                                     const options& wanted, timestamp now);

/// "healthy", "warnings" or "unhealthy".
std::string_view overall_status(const std::vector<check_result>& results);

} // namespace graph_os::doctor
