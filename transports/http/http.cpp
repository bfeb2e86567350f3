#include "transports/http/http.hpp"

#include "config/settings/listener.hpp"
#include "transports/http/approvals_api.hpp"
#include "transports/http/compat.hpp"
#include "transports/http/official.hpp"
#include "transports/http/public_routes.hpp"
#include "transports/http/routing/router.hpp"

namespace graph_os::http {
namespace {

/// For the last errors and events to reach their clients.
constexpr duration farewell = std::chrono::milliseconds{500};

class running_service final : public service {
public:
  running_service(std::shared_ptr<server> listener, transport_actor transport,
                  std::shared_ptr<replica_set> replicas,
                  std::shared_ptr<std::atomic<bool>> draining)
      : server_{std::move(listener)},
        transport_{std::move(transport)},
        replicas_{std::move(replicas)},
        draining_{std::move(draining)} {}

  uint16_t port() const override { return server_->port(); }

  void drain(duration grace, answer<void> drained) override {
    *draining_ = true;
    answer<void> ended = [weak = std::weak_ptr{server_},
                          drained = std::move(drained)](const expected<void>&) mutable {
      if (auto listener = weak.lock()) {
        listener->end_standing_streams();
        listener->drain(farewell, std::move(drained));
      }
    };
    answer<void> quiet = [transport = transport_,
                          ended = std::move(ended)](const expected<void>&) mutable {
      transport.send(end_sessions{std::move(ended)});
    };
    if (!replicas_)
      return server_->drain(grace, std::move(quiet));
    replicas_->leave([weak = std::weak_ptr{server_}, end = std::chrono::steady_clock::now() + grace,
                      quiet = std::move(quiet)](const expected<void>&) mutable {
      if (auto listener = weak.lock())
        listener->drain(end - std::chrono::steady_clock::now(), std::move(quiet));
    });
  }

private:
  std::shared_ptr<server> server_;
  transport_actor transport_;
  std::shared_ptr<replica_set> replicas_;
  std::shared_ptr<std::atomic<bool>> draining_;
};

expected<server_options> listener_options(const config::settings& settings) {
  if (auto allowed = config::check_listener(settings); !allowed)
    return fail(allowed.error());
  return server_options{settings.mcp_host,
                        settings.mcp_port,
                        settings.mcp_tls_certfile,
                        settings.mcp_tls_keyfile,
                        {.body_bytes = settings.mcp_max_request_bytes}};
}

} // namespace

std::string listener_url(const config::settings& settings, uint16_t port) {
  const auto& host = settings.mcp_host;
  bool bare_ipv6 = host.contains(':') && !host.starts_with('[');
  return fmt::format("{}://{}:{}", settings.mcp_tls_certfile.empty() ? "http" : "https",
                     bare_ipv6 ? "[" + host + "]" : host, port);
}

expected<std::unique_ptr<service>> start_http(runtime& system, const config::settings& settings,
                                              service_parts parts) {
  auto options = listener_options(settings);
  auto names = site::from(settings);
  if (!options || !names)
    return fail(options ? names.error() : options.error());
  auto validator = parts.identity->validator();
  if (!validator)
    return fail("the network needs AUTH_JWT_ISSUER and AUTH_JWT_AUDIENCE");

  auto transport = start_transport(system, settings, parts.sessions, parts.replicas);
  auto draining = std::make_shared<std::atomic<bool>>(false);
  // The identity was checked with the token keys, and those stay until better ones are read.
  auto is_ready = [&system, draining, identity = parts.identity, failing = parts.audit_is_failing] {
    return !*draining && !(failing && *failing) && identity->current(system.wall_time());
  };
  auto engine =
      parts.engine_works ? std::make_shared<engine_probe>(system, parts.engine_works) : nullptr;
  auto routes = joined({official_routes(system, parts.sessions, transport, parts.replicas),
                        sse_routes(system, *names, transport),
                        json_routes(system, *names, parts.sessions, parts.catalog),
                        approval_routes(system, parts.approvals), health_routes(is_ready, engine),
                        resource_metadata_routes(settings, *names), std::move(parts.more_routes)});
  auto router = make_router(system, settings, *names, validator, std::move(routes));
  auto listener =
      start_server(system, *options, parts.replicas ? parts.replicas->guard(router) : router);
  if (!listener)
    return fail(listener.error());
  if (parts.replicas)
    if (auto known = parts.replicas->join((*listener)->port()); !known)
      return fail(known.error());
  log::info("listening on {}", listener_url(settings, (*listener)->port()));
  return std::make_unique<running_service>(std::move(*listener), transport, parts.replicas,
                                           draining);
}

} // namespace graph_os::http
