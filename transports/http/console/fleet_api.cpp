#include <algorithm>

#include "actors/catalog/pins/pins.hpp"
#include "actors/catalog/pins/review.hpp"
#include "config/base/text.hpp"
#include "transports/http/approvals_api.hpp"
#include "transports/http/console/api.hpp"

namespace graph_os::console {
namespace {

constexpr size_t longest_description = 2000;

std::string status_text(const server_status& status, size_t tools, const caller& who) {
  wire::writer out;
  out.text("server", status.server).text("state", status.state).text("breaker", status.breaker);
  out.text("transport", status.transport).text("revision", status.revision);
  for (auto [name, count] : {std::pair{"tools", tools},
                             {"connections", status.connections},
                             {"in_flight", status.in_flight},
                             {"queued", status.queued},
                             {"restarts", status.restarts}})
    out.number(name, static_cast<int64_t>(count));
  out.text("last_error", status.last_error);
  if (who.scopes.has(scope::admin)) {
    std::vector<std::string> lines;
    lines.reserve(status.stderr_lines.size());
    for (const auto& line : status.stderr_lines)
      lines.push_back(wire::quote(printable(line)));
    out.raw("stderr", wire::array_of(lines));
  }
  return out.finish();
}

class fleet_desk {
public:
  explicit fleet_desk(const sources& from) : from_{from}, pins_{from.engine} {}

  reply servers(const http::request& asked, std::string_view) {
    auto statuses = wait_for<fleet_report>(
        [&](auto reported) { from_.fleet.send(report_fleet{std::move(reported)}); });
    if (!statuses)
      return trouble(503, statuses.error().message);
    auto catalog = from_.catalog.get();
    std::map<std::string_view, size_t> counts;
    for (const auto* tool : catalog->callable_tools(*asked.caller))
      ++counts[tool->server];
    std::vector<std::string> shown;
    for (const auto& status : statuses->servers)
      if (const auto* server = catalog->find_server(status.server);
          server && server->visible_to(*asked.caller))
        shown.push_back(status_text(status, counts[status.server], *asked.caller));
    return wire::writer{}
        .raw("servers", wire::array_of(shown))
        .text("catalog_problem",
              asked.caller->scopes.has(scope::admin) ? statuses->catalog_problem : "")
        .finish();
  }

  reply tools(const http::request& asked, std::string_view) {
    auto catalog = from_.catalog.get();
    auto name = asked.http->parameter("server");
    const auto* server = catalog->find_server(name);
    if (!server || !server->visible_to(*asked.caller))
      return trouble(404, "there is no such server");
    std::vector<std::string> offered, withheld;
    for (const auto* tool : catalog->callable_tools(*asked.caller)) {
      if (tool->server != name)
        continue;
      auto description = wire::to_string(wire::object{tool->listed}["description"]);
      offered.push_back(wire::writer{}
                            .text("name", tool->name)
                            .text("tier", to_string(tool->tier))
                            .flag("preapproved", tool->preapproved)
                            .text("description", shortened(description, longest_description))
                            .finish());
    }
    for (const auto& tool : server->withheld)
      if (asked.caller->scopes.covers(tool.tier))
        withheld.push_back(
            wire::writer{}.text("name", tool.own_name).text("reason", tool.reason).finish());
    return wire::writer{}
        .raw("tools", wire::array_of(offered))
        .raw("withheld", wire::array_of(withheld))
        .finish();
  }

  reply changes(const http::request&, std::string_view) {
    auto pins = pins_.list();
    if (!pins)
      return trouble(503, pins.error().message);
    std::erase_if(*pins, [](const pin& one) { return !one.pending(); });
    return wire::writer{}.raw("pins", pins_to_json(*pins)).finish();
  }

  /// The body names the fingerprint that the person saw, so a later change is not accepted unseen.
  reply accept(const http::request& asked, std::string_view body) {
    const wire::object seen{body};
    auto pins = pins_.list();
    if (!pins)
      return trouble(503, pins.error().message);
    auto found = std::ranges::find_if(*pins, [&](const pin& one) {
      return one.pending() && wire::equals(seen["server"], one.server) &&
             wire::equals(seen["tool"], one.tool) &&
             wire::equals(seen["seen_fingerprint"], one.seen_fingerprint);
    });
    if (found == pins->end())
      return trouble(409, "no such change is waiting; the tool may have changed again");
    auto accepted = accept_audited(pins_, *found, from_.audit, asked.caller, http::admin_channel);
    return accepted ? reply{R"({"status":"accepted"})"} : trouble(503, accepted.error().message);
  }

private:
  sources from_;
  pin_store pins_;
};

} // namespace

http::route_list fleet_routes(const sources& from) {
  auto desk = std::make_shared<fleet_desk>(from);
  lane reads{from.system, 8};
  // Accepting can move a tool out from behind the gate, so it takes a person's scope too.
  return {reads.route("GET", "/api/admin/fleet", {scope::read},
                      std::bind_front(&fleet_desk::servers, desk)),
          reads.route("GET", "/api/admin/fleet/tools", {scope::read},
                      std::bind_front(&fleet_desk::tools, desk)),
          reads.route("GET", "/api/admin/pins", {scope::admin},
                      std::bind_front(&fleet_desk::changes, desk)),
          reads.route("POST", "/api/admin/pins/accept", {scope::admin, scope::approve},
                      std::bind_front(&fleet_desk::accept, desk))};
}

} // namespace graph_os::console
