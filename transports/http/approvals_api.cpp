#include "transports/http/approvals_api.hpp"

#include "actors/protocol/display.hpp"
#include "config/base/text.hpp"
#include "transports/http/routing/body.hpp"

namespace graph_os::http {
namespace {

constexpr std::string_view no_such_call = "no call waits under this id; it may have lapsed";

/// For each call of a listing. One that is asked for by its id is shown whole.
constexpr size_t shown_argument_bytes = 8 << 10;
constexpr size_t whole = size_t{1} << 50;

std::string approvals_text(const std::vector<pending_approval>& pending, size_t budget) {
  std::vector<std::string> items;
  items.reserve(pending.size());
  for (const auto& call : pending)
    items.push_back(
        wire::writer{}
            .text("id", call.id)
            .text("issuer", call.owner.issuer)
            .text("subject", call.owner.subject)
            .text("username", call.username)
            .text("client_id", call.client_id)
            .text("tool", call.tool)
            .text("server", call.server)
            .raw("arguments", call.arguments)
            .number("arguments_bytes", static_cast<int64_t>(call.arguments_bytes))
            .text("shown", call.arguments.empty() ? "" : show_arguments(call.arguments, budget))
            .flag("can_remember", call.waivable)
            .text("requested", to_rfc3339(call.requested))
            .text("expires", to_rfc3339(call.expires))
            .finish());
  return wire::writer{}.raw("approvals", wire::array_of(items)).finish();
}

void send_approvals(runtime& system, const approvals_actor& approvals, const request& asked) {
  list_approvals ask{asked.caller};
  ask.id = asked.wildcard;
  ask.reply = [&system, asked](expected<std::vector<pending_approval>> pending) {
    if (!pending)
      return refuse(*asked.http, 503, pending.error().message);
    if (pending->empty() && !asked.wildcard.empty())
      return refuse(*asked.http, 404, no_such_call);
    system.run_blocking([asked, pending = std::move(*pending)] {
      asked.http->respond(
          200, approvals_text(pending, asked.wildcard.empty() ? shown_argument_bytes : whole));
    });
  };
  approvals.send(std::move(ask));
}

void decide(const approvals_actor& approvals, const request& asked, std::string body,
            bool approve) {
  bool malformed = !trim(body).empty() && (wire::check(body, wire::duplicate_keys::refuse) ||
                                           !wire::is_object(trim(body)));
  auto asked_to_remember = wire::object{trim(body)}["remember"];
  bool remember = asked_to_remember == "true";
  if (malformed || !(remember || asked_to_remember.empty() || asked_to_remember == "false"))
    return refuse(*asked.http, 400, R"(the body must be empty, or like {"remember": true})");

  approvals.send(decide_approval{asked.caller, admin_channel, std::string{asked.wildcard}, approve,
                                 remember, [asked, approve](const expected<bool>& decided) {
                                   if (!decided)
                                     return refuse(*asked.http, 503, decided.error().message);
                                   if (!*decided)
                                     return refuse(*asked.http, 404, no_such_call);
                                   asked.http->respond(
                                       200, wire::writer{}
                                                .text("id", asked.wildcard)
                                                .text("status", approve ? "approved" : "denied")
                                                .finish());
                                 }});
}

} // namespace

route_list approval_routes(runtime& system, const approvals_actor& approvals) {
  auto list = [&system, approvals](const request& asked) {
    if (require_scope(asked, scope::approve))
      send_approvals(system, approvals, asked);
  };
  auto decision = [&system, approvals](bool approve) {
    return [&system, approvals, approve](request asked) {
      if (require_scope(asked, scope::approve))
        with_json_body(system, std::move(asked), [=](const request& checked, std::string body) {
          decide(approvals, checked, std::move(body), approve);
        });
    };
  };
  constexpr auto access = open_to::token_from_own_pages;
  return {{"GET", "/api/admin/approvals", access, list},
          {"POST", "/api/admin/approvals/*/approve", access, decision(true)},
          {"POST", "/api/admin/approvals/*/deny", access, decision(false)},
          {"GET", "/api/admin/approvals/*", access, list}};
}

} // namespace graph_os::http
