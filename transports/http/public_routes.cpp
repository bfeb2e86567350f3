#include "transports/http/public_routes.hpp"

#include "config/base/json.hpp"
#include "transports/http/official.hpp"
#include "transports/http/routing/router.hpp"

namespace graph_os::http {
namespace {

/// Clients ask the provider for a token for `resource`, so it is our audience wherever a client
/// would take that as standing for the endpoint: when the endpoint lies under it or, for the
/// document at the root, it lies under our URL.
std::string resource_for(const std::string& endpoint, bool is_root, const std::string& audience) {
  auto folder = [](const std::string& url) { return url.ends_with('/') ? url : url + "/"; };
  bool fits = folder(endpoint).starts_with(folder(audience)) ||
              (is_root && audience.starts_with(folder(endpoint)));
  return fits ? audience : endpoint;
}

} // namespace

route_list health_routes(std::function<bool()> is_ready, std::shared_ptr<engine_probe> engine) {
  auto check = [is_ready = std::move(is_ready), engine = std::move(engine)](const request& asked) {
    auto tell = [is_ready, http = asked.http](bool engine_answers) {
      if (engine_answers && is_ready())
        return http->respond(200, R"({"status":"ready"})");
      http->respond(503, R"({"status":"not_ready"})");
    };
    if (engine)
      engine->ask(tell);
    else
      tell(true);
  };
  return {{"GET", "/health", open_to::probes,
           [](const request& asked) { asked.http->respond(200, R"({"status":"ok"})"); }},
          {"GET", "/health/ready", open_to::probes, check}};
}

route_list resource_metadata_routes(const config::settings& settings, const site& names) {
  json document{{"resource_name", "graph-os"},
                {"authorization_servers", json::array({settings.auth_jwt_issuer})},
                {"scopes_supported", settings.auth_advertised_scopes},
                {"bearer_methods_supported", json::array({"header"})}};
  auto route_for = [&](std::string_view endpoint) -> route {
    return {
        "GET", fmt::format("{}{}", resource_metadata_path, endpoint), open_to::anyone,
        [document, names, endpoint, audience = settings.auth_jwt_audience](const request& asked) {
          auto url = names.base_url(asked.http->header("Host")).append(endpoint);
          json answer = document;
          answer["resource"] = resource_for(url, endpoint.empty(), audience);
          asked.http->respond(200, dump(answer));
        }};
  };
  route_list routes{route_for(""), route_for("/api/mcp/sse")};
  for (auto endpoint : official_paths)
    routes.push_back(route_for(endpoint));
  // Where a client looks by itself, the public URL's path comes after the well-known part.
  if (!names.base_path().empty())
    for (auto one : route_list{routes}) {
      one.path.insert(resource_metadata_path.size(), names.base_path());
      routes.push_back(std::move(one));
    }
  return routes;
}

} // namespace graph_os::http
