#include <openssl/ssl.h>

#include "config/settings/listener.hpp"
#include "tools/graph-os/doctor/checks.hpp"
#include "transports/http/routing/site.hpp"
#include "transports/http/server/certificate.hpp"

namespace graph_os::doctor {
namespace {

finding examine_certificate(const config::settings& values, timestamp now) {
  http::certificate files{values.mcp_tls_certfile, values.mcp_tls_keyfile};
  if (auto read = files.refresh(); !read)
    return {status::fail, read.error().message,
            "Give a certificate chain and its key, both in PEM."};
  const auto* expiry = X509_get0_notAfter(SSL_CTX_get0_certificate(files.context().get()));
  auto ends_by = [&](timestamp time) {
    return ASN1_TIME_cmp_time_t(expiry, std::chrono::system_clock::to_time_t(time)) < 0;
  };
  const auto* renew = "Replace the two files; no restart is needed.";
  if (ends_by(now))
    return {status::fail, "the TLS certificate has expired", renew};
  if (ends_by(now + std::chrono::days{14}))
    return {status::warn, "the TLS certificate expires within two weeks", renew};
  return {status::ok, "the listener has a current TLS certificate and its key"};
}

} // namespace

findings check_transport(const subject& set_up) {
  const auto& values = set_up.values;
  if (auto allowed = config::check_listener(values); !allowed)
    return {{status::fail, allowed.error().message, "Set up TLS, or keep MCP_HOST on loopback."}};
  if (auto names = http::site::from(values); !names)
    return {{status::fail, names.error().message, "Correct the list."}};
  bool loopback = config::is_loopback(values.mcp_host);
  findings found;
  if (!values.mcp_tls_certfile.empty())
    found.push_back(examine_certificate(values, set_up.now));
  else
    found.push_back({status::ok, loopback ? "a listener would stay on loopback"
                                          : "MCP_TLS_TERMINATED says that a proxy ends TLS"});
  if (!loopback && values.mcp_allowed_hosts.empty() && values.mcp_public_base_url.empty())
    found.push_back({status::warn,
                     "clients on other machines will get 403: no name of this service is known",
                     "Set MCP_PUBLIC_BASE_URL or MCP_ALLOWED_HOSTS."});
  if (auto url = config::parse_url(values.mcp_public_base_url); url && !url->is_secure())
    found.push_back({status::warn,
                     "MCP_PUBLIC_BASE_URL has clients send their tokens over plain HTTP",
                     "Give clients an https URL."});
  return found;
}

} // namespace graph_os::doctor
