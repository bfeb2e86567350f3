#include "transports/http/transport.hpp"

#include <algorithm>

#include "actors/protocol/batch.hpp"
#include "actors/runtime/spawn.hpp"
#include "config/settings/url.hpp"
#include "transports/http/session_table.hpp"

namespace graph_os::http {
namespace {

/// Shared with a session's requests in flight and with its stream; while one holds it, the session
/// is not idle.
struct session_use {
  std::atomic<instant> last;
  std::atomic<bool> ended = false;
};

struct open_session {
  session_actor actor;
  std::string_view channel;
  std::optional<mcp::revision> revision;
  std::shared_ptr<session_use> use = std::make_shared<session_use>();
  std::weak_ptr<event_sink> stream;
  timestamp stream_expires;
  timer idle_check;

  /// Its id, if the replicas have a record of it.
  std::string recorded_as;
};

/// What another replica needs of a request's body.
posted body_of(const post_to_session& ask) {
  return ask.body;
}

posted body_of(const post_to_sse_session& ask) {
  return {{ask.message}};
}

posted body_of(const auto&) {
  return {};
}

class transport_state : public actor_state<transport_actor> {
public:
  static constexpr std::string_view kind = "http";

  transport_state(actor_context context, std::shared_ptr<session_source> source,
                  std::shared_ptr<replica_set> replicas, size_t most, duration idle_timeout)
      : actor_state{std::move(context)},
        source_{std::move(source)},
        replicas_{std::move(replicas)},
        table_{most},
        idle_timeout_{idle_timeout} {
    if (replicas_)
      replicas_->on_moved(listener<std::string>([this](const std::string& id) { close(id); }));
  }

  ~transport_state() {
    for (auto& session : table_.take_all())
      close(session, {});
  }

  void handle(begin_session& ask) {
    auto id = open(ask.asked, channel::official);
    if (!id)
      return;
    auto reply = then<client_reply>([this, id = *id, http = ask.asked.http, forms = ask.forms,
                                     request_id = std::string{ask.initialize.id}](auto made) {
      if (auto* session = table_.find(id); session && made && made->error_code == 0) {
        wire::object result{wire::object{made->text}["result"]};
        session->revision = mcp::parse_revision(wire::to_string(result["protocolVersion"]));
        http->add_header("Mcp-Session-Id", id);
      } else {
        close(id);
      }
      send_response(*http, forms, 200, response_text(request_id, std::move(made)));
    });
    table_.find(*id)->actor.send(from_client{std::move(ask.initialize), ask.asked.caller,
                                             channel::official, nullptr, std::move(reply)});
  }

  void handle(post_to_session& ask) {
    auto* session = find(ask, channel::official);
    if (!session)
      return;
    auto& [messages, is_batch] = ask.body;
    const auto& http = ask.asked.http;
    if (is_batch && (session->revision != mcp::revision::v2025_03_26 ||
                     std::ranges::any_of(messages, &rpc::message::names_revision)))
      return refuse(*http, 400, "Invalid request: only revision 2025-03-26 has batches");
    bool any_request = std::ranges::any_of(messages, &rpc::message::is_request);
    // A session actor that has a stream may ask questions on it.
    auto stream = any_request && ask.forms.events ? open_reply_stream(http, ask.forms) : nullptr;
    auto respond = [http, forms = ask.forms](std::string text) {
      send_response(*http, forms, 200, std::move(text));
    };
    if (is_batch && any_request) {
      auto batch = std::make_shared<rpc::batch_response>(respond);
      for (auto& message : messages)
        feed(*session, ask.asked, std::move(message), stream,
             [batch](std::string text) { batch->add(std::move(text)); });
    } else {
      for (auto& message : messages)
        feed(*session, ask.asked, std::move(message), stream, respond);
    }
    if (stream)
      tell_when_lost(stream, session->actor);
    if (!any_request)
      http->respond(202);
  }

  void handle(listen_to_session& ask) {
    auto* session = find(ask, channel::official);
    if (!session)
      return;
    if (auto earlier = session->stream.lock())
      earlier->http->respond(200);
    auto sink = std::make_shared<event_sink>(ask.asked.http);
    attach(*session, sink, ask.asked.caller);
    sink->http->on_lost([&clock = system(), actor = session->actor, use = session->use,
                         weak = std::weak_ptr{sink}] {
      use->last = clock.now();
      if (auto stream = weak.lock())
        actor.send(stream_closed{std::move(stream)});
    });
    sink->http->send_event("");
  }

  void handle(delete_session& ask) {
    if (find(ask, channel::official))
      close(ask.id, [http = ask.asked.http](const expected<void>&) { http->respond(200); });
  }

  void handle(begin_sse_session& ask) {
    auto id = open(ask.asked, channel::compat);
    if (!id)
      return;
    auto& session = *table_.find(*id);
    auto sink = std::make_shared<event_sink>(ask.asked.http);
    sink->http->on_lost(
        [use = session.use, gone = listener([this, id = *id] { close(id); })] { gone(); });
    sink->http->send_event(ask.endpoint + config::url_encode(*id), "endpoint");
    attach(session, sink, ask.asked.caller);
  }

  void handle(post_to_sse_session& ask) {
    auto* session = find(ask, channel::compat);
    if (!session)
      return;
    auto sink = session->stream.lock();
    if (!sink)
      return refuse(*ask.asked.http, 404, "Session not found: its stream has ended");
    // This stream cannot be opened again, so a newer token on a POST carries it on.
    if (ask.asked.caller->expires > session->stream_expires)
      attach(*session, sink, ask.asked.caller);
    ask.asked.http->respond(202);
    // The POST is held so that it counts as in flight, and its body as buffered.
    feed(*session, ask.asked, std::move(ask.message), sink,
         [sink, in_flight = ask.asked.http](std::string text) {
           if (!text.empty())
             sink->send(std::move(text));
         });
  }

  void handle(end_sessions& ask) {
    stopping_ = true;
    auto all_ended = std::shared_ptr<answer<void>>{new answer<void>{std::move(ask.ended)},
                                                   [](answer<void>* last) {
                                                     last->deliver({});
                                                     delete last;
                                                   }};
    auto one_of_all = [&] { return answer<void>{[all_ended](const expected<void>&) {}}; };
    for (auto& session : table_.take_all())
      end(session, one_of_all());
    for (const auto& member : source_->pool())
      member.send(end_session{one_of_all()});
  }

private:
  /// Gives the new session's id, or refuses the request.
  std::optional<std::string> open(const request& asked, std::string_view channel) {
    auto full = table_.is_full(asked.caller->who);
    if (stopping_)
      refuse(*asked.http, 503, "The service is stopping");
    else if (full == table_full::for_principal)
      refuse(*asked.http, 429, "You hold your share of MCP_MAX_SESSIONS; end a session first");
    else if (full == table_full::for_everyone)
      refuse(*asked.http, 503, "All of MCP_MAX_SESSIONS are open; try again later");
    if (stopping_ || full != table_full::no)
      return std::nullopt;
    const auto& who = asked.caller->who;
    auto id = replicas_ ? replicas_->session_id(who, channel) : source_->session_id();
    // A session of the compat channel ends with its stream, so no other replica can carry it on.
    if (replicas_ && channel == channel::official)
      add(id, who, {.actor = replicas_->open(id, who), .channel = channel, .recorded_as = id});
    else
      add(id, who, {source_->open(id), channel});
    return id;
  }

  void add(const std::string& id, const principal& who, open_session session) {
    table_.add(id, who, std::move(session)).use->last = now();
    check_idle(id);
  }

  /// Null when the caller has no such session here. `ask` is then seen to, and spent.
  template <class Ask>
  open_session* find(Ask& ask, std::string_view channel) {
    auto* session = table_.find(ask.id, ask.asked.caller->who);
    if (session && session->channel == channel) {
      session->use->last = now();
      return session;
    }
    if (replicas_ && !session)
      seek(std::move(ask), channel);
    else
      refuse_unknown(ask.asked);
    return nullptr;
  }

  static void refuse_unknown(const request& asked) {
    refuse(*asked.http, 404, "Session not found: start a new one with initialize");
  }

  template <class Ask>
  void seek(Ask ask, std::string_view channel) {
    auto serve = [this, ask](expected<std::optional<stored_session>> adopted) mutable {
      if (!adopted)
        return;
      if (stopping_)
        return refuse(*ask.asked.http, 503, "The service is stopping");
      if (*adopted)
        adopt(std::string{ask.id}, std::move(**adopted), ask.asked.caller);
      if (table_.find(ask.id, ask.asked.caller->who))
        handle(ask);
      else
        refuse_unknown(ask.asked);
    };
    replicas_->seek_session(ask.asked, ask.id, channel, body_of(ask),
                            then<std::optional<stored_session>>(std::move(serve)));
  }

  /// A session for which there is no room ends, and `initialize` then tells its client why.
  void adopt(const std::string& id, stored_session stored, const caller_ptr& owner) {
    auto resumed = table_.is_full(owner->who) == table_full::no
                       ? replicas_->resume(id, std::move(stored), owner)
                       : std::nullopt;
    if (!resumed)
      return replicas_->close(id, {});
    add(id, owner->who,
        {.actor = std::move(resumed->actor),
         .channel = channel::official,
         .revision = resumed->revision,
         .recorded_as = id});
  }

  /// `deliver` gets the response to a request: an empty one if its own client has cancelled it.
  template <class F>
  void feed(const open_session& session, const request& asked, rpc::message message,
            const sink_ptr& stream, F deliver) {
    from_client incoming{std::move(message), asked.caller, session.channel};
    if (incoming.message.is_request()) {
      incoming.stream = stream;
      incoming.traceparent = asked.http->header("traceparent");
      incoming.reply = [&clock = system(), use = session.use, id = std::string{incoming.message.id},
                        deliver = std::move(deliver)](expected<client_reply> reply) {
        use->last = clock.now();
        bool withdrawn = reply && reply->text.empty() && !use->ended;
        deliver(withdrawn ? "" : response_text(id, std::move(reply)));
      };
    }
    session.actor.send(std::move(incoming));
  }

  void attach(open_session& session, const sink_ptr& sink, const caller_ptr& caller) {
    session.stream = sink;
    session.stream_expires = caller->expires;
    sink->http->keep_alive();
    sink->http->stand_until(token_deadline(system(), *caller));
    session.actor.send(open_stream{sink, caller});
  }

  void check_idle(const std::string& id) {
    auto& session = *table_.find(id);
    auto left = session.use.use_count() > 1 ? idle_timeout_
                                            : session.use->last.load() + idle_timeout_ - now();
    if (left <= duration::zero())
      return close(id);
    session.idle_check = after(left, [this, id] { check_idle(id); });
  }

  void close(std::string_view id, answer<void> closed = {}) {
    if (auto session = table_.take(id))
      close(*session, std::move(closed));
  }

  /// Ends a session for good, so that no replica adopts it.
  void close(open_session& session, answer<void> closed) {
    end(session, {});
    if (session.recorded_as.empty())
      closed.deliver({});
    else
      replicas_->close(session.recorded_as, std::move(closed));
  }

  /// The stream ends last, because the errors of the calls in flight may have to go down it.
  static void end(open_session& session, answer<void> ended) {
    session.use->ended = true;
    session.actor.send(end_session{[actor = session.actor, stream = session.stream.lock(),
                                    ended = std::move(ended)](const expected<void>&) mutable {
      if (stream)
        stream->http->respond(200);
      ended.deliver({});
    }});
  }

  std::shared_ptr<session_source> source_;
  std::shared_ptr<replica_set> replicas_;
  session_table<open_session> table_;
  duration idle_timeout_;
  bool stopping_ = false;
};

} // namespace

transport_actor start_transport(runtime& system, const config::settings& settings,
                                std::shared_ptr<session_source> sessions,
                                std::shared_ptr<replica_set> replicas) {
  return spawn<transport_state>(system, placement::loop, std::move(sessions), std::move(replicas),
                                settings.mcp_max_sessions, settings.mcp_session_idle_timeout);
}

instant token_deadline(const runtime& system, const caller& who) {
  return system.now() + std::min<duration>(who.expires - system.wall_time(), std::chrono::years{1});
}

} // namespace graph_os::http
