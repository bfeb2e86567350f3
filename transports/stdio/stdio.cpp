#include "transports/stdio/stdio.hpp"

#include <utility>

#include "actors/protocol/batch.hpp"
#include "actors/protocol/revision.hpp"
#include "actors/runtime/spawn.hpp"

namespace graph_os::stdio {
namespace {

/// What outlives a restart of the actor.
struct connection {
  std::shared_ptr<duplex> client;
  std::shared_ptr<const config::process_identity> identity;
  session_actor session;
  size_t longest_line;

  /// The last valid identity. Once it has lapsed, the session refuses calls in its name.
  caller_ptr caller;
  bool takes_batches = false;
};

/// Delivers its answer when the last request that holds it is done.
struct until_idle {
  ~until_idle() { idle.deliver({}); }
  answer<void> idle;
};

class transport : public actor_state<transport_actor> {
public:
  static constexpr std::string_view kind = "stdio";

  transport(actor_context context, std::shared_ptr<connection> link)
      : actor_state{std::move(context)}, link_{std::move(link)} {}

  void handle(lines_arrived& arrived) {
    if (!in_flight_)
      return;
    auto caller = link_->identity->current(system().wall_time()).value_or(link_->caller);
    if (std::exchange(link_->caller, caller) != caller)
      link_->session.send(open_stream{link_->client, caller});
    for (auto& line : arrived.lines)
      take(line);
  }

  void handle(drain& asked) {
    if (!in_flight_)
      return;
    drained_ = std::move(asked.drained);
    grace_ = after(asked.grace, [this] { finish(); });
    std::exchange(in_flight_, nullptr)->idle =
        then<void>([this](const expected<void>&) { finish(); });
  }

private:
  void take(line_reader::line& line) {
    constexpr size_t telling_start = 1024;
    auto start = line.text.substr(0, telling_start);
    auto reject = [&](const rpc::rejection& why) { turn_down(start, why); };
    if (line.too_long())
      return reject(
          {line.id(), rpc::make_failure(
                          rpc::invalid_request,
                          fmt::format("The message is larger than MCP_MAX_REQUEST_BYTES ({} bytes)",
                                      link_->longest_line))});
    auto text = rpc::check(std::move(line.text), wire::duplicate_keys::refuse);
    if (!text)
      return reject(text.error());
    auto write = [client = link_->client](std::string response) {
      if (!response.empty())
        client->send(std::move(response));
    };
    if (wire::is_array(text->text()) && link_->takes_batches) {
      auto messages = rpc::read_batch(*text);
      if (!messages)
        return reject(messages.error());
      auto responses = std::make_shared<rpc::batch_response>(write);
      for (auto& message : *messages)
        pass_on(std::move(message),
                [responses](std::string response) { responses->add(std::move(response)); });
    } else if (auto message = rpc::read(std::move(*text))) {
      pass_on(std::move(message), write);
    } else {
      reject(message.error());
    }
  }

  template <class Write>
  void pass_on(std::expected<rpc::message, rpc::rejection> message, Write write) {
    if (!message)
      return write(rpc::response(message.error().id, message.error().cause));
    if (message->method == "initialize")
      link_->takes_batches =
          wire::equals(message->params["protocolVersion"], to_string(mcp::revision::v2025_03_26));
    // A subscription never finishes by itself, so draining does not wait for it.
    auto held = message->method == "subscriptions/listen" ? nullptr : in_flight_;
    answer<client_reply> reply;
    if (message->is_request())
      reply = [write, id = std::string{message->id}, held](expected<client_reply> got) {
        write(got ? std::move(got->text)
                  : rpc::response(id, rpc::make_failure(rpc::internal_error,
                                                        "Internal error: " + got.error().message)));
      };
    link_->session.send(from_client{std::move(*message), link_->caller, channel::stdio,
                                    link_->client, std::move(reply)});
  }

  /// A bad answer to a question of ours fails that question. Sent to the client, its id would be
  /// taken for one of the client's own.
  void turn_down(std::string_view start_of_line, const rpc::rejection& why) {
    auto error = rpc::response(why.id, why.cause);
    wire::object fields{start_of_line};
    if (!fields["method"].empty() || (fields["result"].empty() && fields["error"].empty()))
      return link_->client->send(std::move(error));
    link_->session.send(from_client{rpc::read(wire::payload{std::move(error)}).value(),
                                    link_->caller, channel::stdio});
  }

  void finish() {
    if (drained_)
      link_->session.send(
          end_session{[client = link_->client, drained = std::move(drained_)](
                          const expected<void>&) mutable { client->flush(std::move(drained)); }});
  }

  std::shared_ptr<connection> link_;

  /// Null once draining has begun.
  std::shared_ptr<until_idle> in_flight_ = std::make_shared<until_idle>();
  answer<void> drained_;
  timer grace_;
};

} // namespace

transport_actor start_stdio(runtime& system, const config::settings& settings,
                            std::shared_ptr<duplex> client,
                            std::shared_ptr<const config::process_identity> identity,
                            session_actor session,
                            std::function<void(const transport_actor&)> client_left) {
  auto caller = identity->current(system.wall_time()).value();
  session.send(open_stream{client, caller});
  auto link = std::make_shared<connection>(connection{
      client, std::move(identity), std::move(session), settings.mcp_max_request_bytes, caller});
  auto actor = spawn<transport>(system, placement::loop, link);
  client->start({[actor](auto lines) { actor.send(lines_arrived{std::move(lines)}); },
                 [actor, left = std::move(client_left)] { left(actor); }});
  return actor;
}

} // namespace graph_os::stdio
