#pragma once

#include "actors/interfaces/approvals.hpp"
#include "actors/interfaces/catalog.hpp"
#include "actors/interfaces/session.hpp"
#include "actors/runtime/runtime.hpp"
#include "config/identity/process_identity.hpp"
#include "transports/http/routing/route.hpp"

namespace graph_os::http {

class replica_set;

/// What the network service is made of.
struct service_parts {
  std::shared_ptr<config::process_identity> identity;
  std::shared_ptr<session_source> sessions;
  catalog_actor catalog;
  approvals_actor approvals;

  /// While it is set, the readiness check fails.
  audit_failing audit_is_failing;

  /// The same while this is false. It blocks. Empty when the engine is embedded.
  std::function<bool()> engine_works;

  /// Routes beside the channels, the health checks and the approvals.
  route_list more_routes;

  /// Null in the embedded set-up.
  std::shared_ptr<replica_set> replicas;
};

/// Destroying it closes every connection. It must not outlive the runtime.
class service {
public:
  virtual ~service() = default;

  virtual uint16_t port() const = 0;

  /// Stops accepting, gives the calls in flight `grace` to finish, then ends every session and
  /// the sessionless pool. Answers once all that is audited.
  virtual void drain(duration grace, answer<void> drained) = 0;
};

/// The URL of the listener itself, with no slash at its end.
std::string listener_url(const config::settings& settings, uint16_t port);

/// Listens on MCP_HOST and MCP_PORT, and logs where. An error names the setting.
expected<std::unique_ptr<service>> start_http(runtime& system, const config::settings& settings,
                                              service_parts parts);

} // namespace graph_os::http
