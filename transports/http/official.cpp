#include "transports/http/official.hpp"

#include "transports/http/routing/body.hpp"

namespace graph_os::http {
namespace {

mcp_headers mcp_headers_of(const exchange& http) {
  return {http.header("MCP-Protocol-Version"), http.header("Mcp-Session-Id"),
          http.header("Mcp-Method"), http.header("Mcp-Name")};
}

struct official_channel {
  runtime& system;
  std::shared_ptr<session_source> sessions;
  transport_actor transport;
  std::shared_ptr<replica_set> replicas;

  void post(request asked, std::string text) const {
    auto& http = *asked.http;
    auto forms = answer_forms::of(http);
    if (!forms.json && !forms.events)
      return refuse(http, 406, "Accept must list application/json and text/event-stream");
    auto body = read_posted(std::move(text));
    if (!body)
      return send_failure(http, 400, body.error().id, body.error().cause);
    auto headers = mcp_headers_of(http);
    auto& first = body->messages.front();
    auto to = destination_of(first, headers);
    if (!to)
      return send_failure(http, 400, first.is_request() && !body->is_batch ? first.id : "",
                          to.error());
    if (*to == destination::session)
      return transport.send(
          post_to_session{std::move(asked), headers.session, forms, std::move(*body)});
    if (body->is_batch)
      return refuse(http, 400, "Invalid request: only revision 2025-03-26 has batches");
    if (*to == destination::new_session)
      return transport.send(begin_session{std::move(asked), forms, std::move(first)});
    // The one notification of this revision is cancellation, which over HTTP is a closed stream.
    if (!first.is_request())
      return http.respond(202);
    if (replicas && !first.params["requestState"].empty())
      return replicas->seek_call(asked, first, [self = *this, asked, forms, first] {
        self.serve_sessionless(asked, forms, first);
      });
    serve_sessionless(std::move(asked), forms, std::move(first));
  }

  /// These need nothing of the session table, so they are spared the way through its actor.
  void serve_sessionless(request asked, answer_forms forms, rpc::message message) const {
    auto& http = *asked.http;
    if (message.method == "subscriptions/listen") {
      if (!takes_stream(http))
        return;
      http.stand_until(token_deadline(system, *asked.caller));
    }
    const auto& session = sessions->stateless(message);
    auto param_headers = http.headers("Mcp-Param-");
    auto stream = open_reply_stream(asked.http, forms);
    answer<client_reply> reply = [http = std::move(asked.http), forms, id = std::string{message.id},
                                  meta = has_required_meta(message)](expected<client_reply> made) {
      int status = status_for(made ? made->error_code : 0, meta);
      send_response(*http, forms, status, response_text(id, std::move(made)));
    };
    session.send(from_client{std::move(message), std::move(asked.caller), channel::official, stream,
                             std::move(reply), std::move(param_headers),
                             std::string{http.header("traceparent")}});
    tell_when_lost(stream, session);
  }

  /// A GET or a DELETE.
  template <class Message>
  void pass_on(request asked) const {
    auto& http = *asked.http;
    auto headers = mcp_headers_of(http);
    if (headers.session.empty()) {
      http.add_header("Allow", "POST");
      return refuse(http, 405,
                    "without an Mcp-Session-Id this endpoint takes POST; the HTTP+SSE "
                    "transport is at /api/mcp/sse");
    }
    if (auto fault = session_header_fault(headers))
      return send_failure(http, 400, "", *fault);
    if (std::is_same_v<Message, listen_to_session> && !takes_stream(http))
      return;
    transport.send(Message{std::move(asked), headers.session});
  }
};

} // namespace

route_list official_routes(runtime& system, std::shared_ptr<session_source> sessions,
                           transport_actor transport, std::shared_ptr<replica_set> replicas) {
  auto channel = std::make_shared<const official_channel>(
      official_channel{system, std::move(sessions), std::move(transport), std::move(replicas)});
  auto post = [channel](request asked, std::string body) {
    channel->post(std::move(asked), std::move(body));
  };
  route_list routes;
  for (auto name : official_paths) {
    std::string path{name};
    routes.push_back({"POST", path, open_to::token, [&system, post](request asked) {
                        with_json_body(system, std::move(asked), post);
                      }});
    routes.push_back({"GET", path, open_to::token, [channel](request asked) {
                        channel->pass_on<listen_to_session>(std::move(asked));
                      }});
    routes.push_back({"DELETE", path, open_to::token, [channel](request asked) {
                        channel->pass_on<delete_session>(std::move(asked));
                      }});
  }
  return routes;
}

} // namespace graph_os::http
