#pragma once

#include <deque>
#include <unordered_map>

#include "transports/upstream/http/exchange.hpp"

namespace graph_os::upstream::http {

/// One conversation with a remote child, over streamable HTTP of either era or over HTTP+SSE.
/// Lives on the client's strand, and must be closed before it is let go.
class channel : public std::enable_shared_from_this<channel> {
public:
  channel(runtime& owner, std::shared_ptr<endpoint> child, config::child_transport transport)
      : runtime_{owner}, child_{std::move(child)}, transport_{transport} {}

  void start(listener events);
  void send(outgoing message);
  void abandon(request_id request);
  void pause(bool paused);
  void close(answer<void> ended);

  /// The actor has got to one batch of events. For any thread.
  void taken();

private:
  /// A response that may come in several parts, each from where the last broke off.
  struct stream {
    std::shared_ptr<exchange> current;
    sse_position position;
    bool resumable = false;
    bool answered = false;

    /// Tries in a row that brought nothing.
    int failures = 0;

    void advance(const reply& part);
  };

  // What is posted, in channel.cpp.
  void release();
  void resume_reading();
  exchange::plan plan_post(outgoing& message);
  std::vector<std::string> session_headers() const;
  std::shared_ptr<exchange> begin(exchange::plan what);
  void post_request(outgoing message);
  void post_one_way();
  void keep_session(const reply& response);
  void end_post(request_id request, bool named_session, reply& response);
  void end_call(request_id request, reply& response);
  void emit(event happened);
  void after(duration wait, callback<> action);

  // What is streamed, in streams.cpp.
  exchange::plan plan_get(const sse_position& from) const;
  void take_event(request_id request, sse_event& item);
  void take_shared_event(sse_event& item);
  bool resume_later(request_id request, stream& call, const reply& part);
  void resume(request_id request);
  void listen();
  void end_listening(const reply& part, duration lasted);
  void open_sse(std::optional<request_failed> otherwise);
  void take_endpoint(const std::string& reference);
  void end_sse(request_failed cause);

  runtime& runtime_;
  std::shared_ptr<endpoint> child_;
  config::child_transport transport_;
  listener listener_;
  std::vector<event> unsent_events_;
  bool closed_ = false;

  /// Header lines; empty until the handshake gives them.
  std::string session_header_;
  std::string revision_header_;

  /// `initialize`, while it is not known which transport takes it.
  std::optional<outgoing> handshake_;

  /// Whether messages wait in `held_`, for the SSE endpoint or for the end of the handshake.
  bool holding_ = false;
  std::deque<outgoing> held_;

  std::unordered_map<request_id, stream> calls_;

  /// Notifications and responses, of which only a few are posted at a time.
  std::deque<outgoing> one_way_;
  size_t one_way_posts_ = 0;

  /// The GET stream, of either transport.
  stream listening_;
  bool has_listened_ = false;
};

} // namespace graph_os::upstream::http
