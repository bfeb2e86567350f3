#include "transports/http/reply.hpp"

#include "transports/http/routing/fields.hpp"

namespace graph_os::http {

answer_forms answer_forms::of(const exchange& http) {
  auto accept = http.header("Accept");
  return {accepts(accept, json_type), accepts(accept, event_stream_type)};
}

bool takes_stream(exchange& http) {
  bool can = answer_forms::of(http).events && http.method() != "HEAD";
  if (!can)
    refuse(http, 406, "this is answered with a stream, so Accept must list text/event-stream");
  return can;
}

sink_ptr open_reply_stream(const exchange_ptr& http, answer_forms forms) {
  if (forms.events)
    http->keep_alive();
  return std::make_shared<event_sink>(http, forms.events);
}

void tell_when_lost(const sink_ptr& sink, const session_actor& session) {
  sink->http->on_lost([session, weak = std::weak_ptr{sink}] {
    if (auto stream = weak.lock())
      session.send(stream_closed{std::move(stream)});
  });
}

std::string response_text(std::string_view id, expected<client_reply> reply) {
  if (reply && !reply->text.empty())
    return std::move(reply->text);
  auto cause = reply ? "its session ended" : reply.error().message;
  return rpc::response(
      id, rpc::make_failure(
              rpc::internal_error,
              fmt::format("The request has no result because {}. It may have run.", cause)));
}

void send_response(exchange& http, answer_forms forms, int status, std::string text) {
  if (forms.events && status == 200 && (!forms.json || text.empty()))
    http.send_event("");
  status = text.empty() ? 202 : status;
  http.respond(status, std::move(text));
}

void send_failure(exchange& http, int status, std::string_view id, const rpc::failure& cause) {
  http.respond(status, rpc::response(id, cause));
}

} // namespace graph_os::http
