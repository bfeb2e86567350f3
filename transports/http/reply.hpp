#pragma once

#include "actors/interfaces/session.hpp"
#include "transports/http/routing/route.hpp"

/// The way back from a session actor to an HTTP client.
namespace graph_os::http {

inline constexpr std::string_view event_stream_type = "text/event-stream";

/// The forms of answer that a client's Accept header admits.
struct answer_forms {
  bool json = true;
  bool events = true;

  static answer_forms of(const exchange& http);
};

/// Answers 406 unless the client can take an event stream.
bool takes_stream(exchange& http);

/// Carries a session's messages as server-sent events.
class event_sink final : public client_stream {
public:
  explicit event_sink(exchange_ptr over, bool wanted = true)
      : http{std::move(over)}, wanted_{wanted} {}

  void send(std::string message) override {
    if (wanted_)
      http->send_event(std::move(message));
  }

  const exchange_ptr http;

private:
  bool wanted_;
};

using sink_ptr = std::shared_ptr<event_sink>;

/// The stream for what comes before the response to a POST. For a client that takes no events, it
/// only stands for the connection.
sink_ptr open_reply_stream(const exchange_ptr& http, answer_forms forms);

/// Has `session` hear when the client leaves. Call it after sending the request: the client may
/// have left already, and a session forgets the end of a stream that it does not know yet.
void tell_when_lost(const sink_ptr& sink, const session_actor& session);

/// The response to the request `id`, also when the session actor has died or ended without one.
std::string response_text(std::string_view id, expected<client_reply> reply);

/// Answers a POST with `text`: as JSON, unless events came before it or the client takes only
/// those. An empty text, for a request that its client has cancelled, gives an empty stream.
void send_response(exchange& http, answer_forms forms, int status, std::string text);

void send_failure(exchange& http, int status, std::string_view id, const rpc::failure& cause);

} // namespace graph_os::http
