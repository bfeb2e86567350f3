#include "transports/http/plain_call.hpp"

#include "actors/protocol/revision.hpp"
#include "config/base/text.hpp"
#include "transports/http/reply.hpp"
#include "transports/http/routing/body.hpp"

namespace graph_os::http {
namespace {

constexpr size_t longest_tool_name = 256;

std::expected<rpc::message, rpc::rejection> as_tool_call(std::string_view name, std::string body) {
  static const auto meta = wire::writer{}
                               .text(mcp::meta::protocol_version, mcp::to_string(mcp::modern))
                               .raw(mcp::meta::capabilities, "{}")
                               .finish();
  auto arguments =
      rpc::check(trim(body).empty() ? "{}" : std::move(body), wire::duplicate_keys::refuse);
  if (!arguments)
    return std::unexpected{arguments.error()};
  if (!wire::is_object(arguments->text()))
    return std::unexpected{rpc::rejection{
        "", rpc::make_failure(rpc::invalid_request, "The body must be an object of arguments")}};
  auto params = wire::writer{arguments->size() + 512}
                    .text("name", printable(name.substr(0, longest_tool_name)))
                    .raw("arguments", arguments->text())
                    .raw("_meta", meta)
                    .finish();
  return rpc::read(wire::payload{rpc::request("1", "tools/call", params)});
}

void send_tool_result(exchange& http, expected<client_reply> reply) {
  bool answered = reply && !reply->text.empty();
  auto text = response_text("1", std::move(reply));
  wire::object response{text};
  if (!response["result"].empty())
    return http.respond(200, wire::with_member(wire::object{response["result"]}, "resultType", ""));
  rpc::failure cause{wire::payload{std::string{response["error"]}}};
  bool unknown = cause.code() == rpc::invalid_params && cause.message().starts_with("Unknown tool");
  send_failure(http, unknown ? 404 : answered ? 502 : 503, "", cause);
}

} // namespace

route plain_call_route(std::string path, std::string_view channel, runtime& system,
                       std::shared_ptr<session_source> sessions) {
  auto call = [channel, sessions = std::move(sessions)](request asked, std::string body) {
    auto message = as_tool_call(asked.wildcard, std::move(body));
    if (!message)
      return send_failure(*asked.http, 400, "", message.error().cause);
    const auto& session = sessions->stateless(*message);
    auto stream = open_reply_stream(asked.http, {.events = false});
    session.send(from_client{std::move(*message), asked.caller, channel, stream,
                             [http = asked.http](expected<client_reply> reply) {
                               send_tool_result(*http, std::move(reply));
                             },
                             std::nullopt, std::string{asked.http->header("traceparent")}});
    tell_when_lost(stream, session);
  };
  return {"POST", std::move(path), open_to::token,
          [&system, call](request asked) { with_json_body(system, std::move(asked), call); }};
}

} // namespace graph_os::http
