#pragma once

#include <deque>

#include "config/settings/settings.hpp"

/// What a replica tells the others of its listener.
namespace graph_os::http::replicas {

/// MCP_REPLICA_URL, or else the listener's URL. A listener on every interface goes by the first
/// address off loopback.
std::string own_url(const config::settings& settings, uint16_t port);

/// The public keys that the listener may show. Its certificate names the service and seldom the
/// replica's address, so the others know it by these.
class listener_keys {
public:
  explicit listener_keys(std::filesystem::path certificate)
      : certificate_{std::move(certificate)} {}

  /// Reads the certificate again. The last few keys stay, since the listener keeps its old pair
  /// until a new one is whole. Empty without TLS.
  std::string pinned();

private:
  std::filesystem::path certificate_;
  std::deque<std::string> keys_;
};

} // namespace graph_os::http::replicas
