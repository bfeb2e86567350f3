#include "config/settings/listener.hpp"

#include "config/settings/url.hpp"

namespace graph_os::config {

expected<void> check_listener(const settings& values) {
  bool tls = !values.mcp_tls_certfile.empty();
  if (tls == values.mcp_tls_keyfile.empty())
    return fail("MCP_TLS_CERTFILE and MCP_TLS_KEYFILE must be set together");
  if (!tls && !values.mcp_tls_terminated && !is_loopback(values.mcp_host))
    return fail(
        "a listener off loopback needs MCP_TLS_CERTFILE and MCP_TLS_KEYFILE, or "
        "MCP_TLS_TERMINATED=true if a proxy in front of it ends TLS");
  return {};
}

} // namespace graph_os::config
