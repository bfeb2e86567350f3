#include "transports/http/console/api.hpp"

#include "config/base/text.hpp"
#include "config/base/version.hpp"
#include "transports/http/approvals_api.hpp"
#include "transports/http/http.hpp"
#include "transports/http/plain_call.hpp"
#include "transports/http/routing/body.hpp"
#include "transports/http/routing/site.hpp"

namespace graph_os::console {
namespace {

void describe_caller(const http::request& asked) {
  const auto& who = *asked.caller;
  auto names = who.scopes.to_string();
  std::vector<std::string> scopes;
  for (auto name : split(names, " "))
    scopes.push_back(wire::quote(name));
  asked.http->respond(200, wire::writer{}
                               .text("issuer", who.who.issuer)
                               .text("subject", who.who.subject)
                               .text("username", who.username)
                               .raw("scopes", wire::array_of(scopes))
                               .flag("local", who.local)
                               .text("version", version())
                               .finish());
}

void run_checked(const lane::work& run, const http::request& asked, std::string body,
                 std::string_view type) {
  if (!body.empty() && wire::check(body, wire::duplicate_keys::refuse))
    return refuse(*asked.http, 400, "the body is not valid JSON");
  if (auto made = run(asked, trim(body)))
    asked.http->respond(200, std::move(*made), type);
  else
    refuse(*asked.http, made.error().status, made.error().message);
}

} // namespace

http::route lane::route(std::string_view method, std::string path, std::vector<scope> needed,
                        work run, std::string_view type) const {
  auto handler = [self = *this, needed = std::move(needed), run = std::move(run),
                  type](http::request asked) {
    for (auto one : needed)
      if (!require_scope(asked, one))
        return;
    auto body = take_json_body(*asked.http);
    if (!body)
      return;
    std::shared_ptr<void> place{nullptr, [running = self.running_](void*) { --*running; }};
    if (++*self.running_ > self.most_)
      return refuse(*asked.http, 503, "too many such requests are running; try again shortly");
    self.system_.run_blocking([place, run, asked, body = std::move(*body), type] mutable {
      run_checked(run, asked, std::move(body), type);
    });
  };
  return {method, std::move(path), http::open_to::token_from_own_pages, std::move(handler)};
}

http::route_list routes(const sources& from) {
  auto call =
      http::plain_call_route("/api/admin/tools/*", http::admin_channel, from.system, from.sessions);
  call.access = http::open_to::token_from_own_pages;
  return http::joined({page_routes(),
                       audit_routes(from),
                       fleet_routes(from),
                       {call, {"GET", "/api/admin/me", call.access, describe_caller}}});
}

std::string service_url(const config::settings& settings, uint16_t port) {
  if (auto base = settings.mcp_public_base_url; !base.empty())
    return base.erase(base.find_last_not_of('/') + 1) + "/console";
  auto url = http::listener_url(settings, port);
  auto names = http::site::from(settings);
  bool reachable = !settings.mcp_tls_terminated && names &&
                   names->allows_host(std::string_view{url}.substr(url.find("//") + 2));
  return reachable ? url + "/console" : "";
}

} // namespace graph_os::console
