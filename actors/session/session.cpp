#include "actors/session/session.hpp"

#include <utility>

#include "actors/session/dialect.hpp"
#include "actors/session/methods.hpp"
#include "config/base/log_fields.hpp"

namespace graph_os::serving {
namespace {

// For one principal in one session, or in one member of the pool.
constexpr size_t most_calls_in_flight = 10'000;
constexpr size_t most_full_requests_in_flight = 32;

} // namespace

session::session(actor_context context, std::shared_ptr<commons> shared,
                 std::shared_ptr<session_memory> memory)
    : actor_state{std::move(context)}, shared_{std::move(shared)}, memory_{std::move(memory)} {
  // What lists the client got from its last home is not known here.
  if (memory_->kept && memory_->kept->moves > 0)
    subscribers.of_session().known.fill(0);
  subscribers.attach_session();
}

void session::handle(from_client& incoming) {
  switch (incoming.message.type) {
    case rpc::message::kind::request:
      return take_request(incoming);
    case rpc::message::kind::notification:
      return take_notification(incoming.message);
    case rpc::message::kind::response:
      return input.take_response(incoming.message);
  }
}

void session::handle(open_stream& opened) {
  memory_->stream = std::move(opened.stream);
  memory_->stream_caller = std::move(opened.caller);
  subscribers.attach_session();
}

void session::handle(stream_closed& closed) {
  if (closed.stream == memory_->stream) {
    memory_->stream = nullptr;
    subscribers.attach_session();
  }
  // The older revisions do not count a lost stream as a cancellation. A write that nobody waits for
  // any more must not start, though.
  for (auto& [number, one] : calls_)
    if (one->request.stream == closed.stream && one->request.reply &&
        (one->client.is_modern() || one->at_gate))
      cancel(*one);
}

void session::handle(end_session& ending) {
  subscribers.end_all();
  for (auto& [number, one] : calls_)
    cancel(*one);
  for (const auto& server : std::exchange(memory_->private_servers, {}))
    server.send(release_session{memory_->hash});
  if (calls_.empty())
    ending.ended.deliver({});
  else
    ending_.push_back(std::move(ending.ended));
}

void session::take_notification(const rpc::message& notice) {
  if (notice.method == "notifications/roots/list_changed")
    for (const auto& server : memory_->private_servers)
      server.send(roots_changed{memory_->hash});
  // In the pool, ids of different clients meet, and closing the stream is what cancels.
  if (notice.method != "notifications/cancelled" || memory_->hash.empty())
    return;
  auto id = notice.params["requestId"];
  auto name = wire::to_string(id.substr(0, 2048));
  for (auto& [number, one] : calls_)
    if (auto own = one->request.message.id;
        one->request.reply && (wire::is_string(id) ? wire::equals(own, name) : own == id))
      cancel(*one);
}

std::expected<client_profile, rpc::failure> session::profile_for(const rpc::message& request) {
  if (memory_->hash.empty() || request.names_revision())
    return client_profile::from_meta(request);
  if (request.method == "initialize") {
    if (memory_->client)
      return std::unexpected{
          rpc::make_failure(rpc::invalid_request, "This session is already initialized")};
    return client_profile::from_initialize(request).transform([this](client_profile client) {
      memory_->client = client;
      return client;
    });
  }
  if (memory_->client && request.method != "server/discover")
    return *memory_->client;
  if (request.method == "ping")
    return client_profile{mcp::newest_legacy};
  return client_profile::from_meta(request);
}

void session::take_request(from_client& incoming) {
  auto client = profile_for(incoming.message);
  if (!client)
    return incoming.reply.deliver(to_reply(incoming.message, mcp::modern, client.error()));
  if (client->is_modern() && input.resume(incoming, *client))
    return;
  start(incoming, std::move(*client), nullptr);
}

void session::handle(run_stage& stage) {
  static const client_profile asks_nobody{mcp::modern, wire::payload{"{}"}};
  auto params = wire::writer{stage.arguments.size() + 128}
                    .text("name", stage.tool)
                    .raw("arguments", stage.arguments.text())
                    .finish();
  from_client incoming{rpc::read(wire::payload{rpc::request("0", "tools/call", params)}).value(),
                       stage.caller, channel::task};
  start(incoming, asks_nobody, std::make_unique<run_stage>(std::move(stage)));
}

void session::start(from_client& incoming, client_profile client,
                    std::unique_ptr<run_stage> stage) {
  auto number = shared_->numbers++;
  auto bytes = incoming.message.text.size();
  auto& [calls, total] = loads_[incoming.caller->who.key];
  ++calls;
  total += bytes;
  std::unique_ptr<call> fresh{new call{.owner = *this,
                                       .number = number,
                                       .request = std::move(incoming),
                                       .client = std::move(client),
                                       .catalog = shared_->snapshots.get(),
                                       .arrived = now(),
                                       .bytes = bytes,
                                       .stage = std::move(stage)}};
  auto& current = *calls_.emplace(number, std::move(fresh)).first->second;
  current.work = serve(current);
  current.work.start();
}

step<bool> session::serve(call& current) {
  mcp::outcome ending;
  try {
    ending = co_await run_method(current);
    if (memory_->kept)
      co_await keep_session(current);
  } catch (const std::exception& cause) {
    log::write_fields(log::level::error, fmt::format("a request failed: {}", cause.what()),
                      {{"call_id", current.record ? current.record->call_id : ""}});
    ending = rpc::make_failure(rpc::internal_error, "Internal error");
  }
  if (current.stage)
    current.stage->reply.deliver(stage_report{ending, current.record});
  else if (!current.request.reply && !current.cancelled)
    co_await input.await_retry(current);
  respond(current, ending);
  // A call cannot destroy the frame that it runs in.
  if (finished_.empty())
    later([this] {
      for (auto number : std::exchange(finished_, {}))
        forget(number);
    });
  finished_.push_back(current.number);
  co_return true;
}

void session::respond(call& target, const mcp::outcome& ending) {
  auto& request = target.request;
  if (request.reply)
    request.reply.deliver(target.cancelled
                              ? client_reply{}
                              : to_reply(request.message, target.client.revision, ending));
}

void session::forget(uint64_t number) {
  auto done = calls_.extract(number);
  auto principal = loads_.find(done.mapped()->who().who.key);
  principal->second.bytes -= done.mapped()->bytes;
  if (--principal->second.calls == 0)
    loads_.erase(principal);
  if (calls_.empty())
    for (auto& waiting : std::exchange(ending_, {}))
      waiting.deliver({});
}

call* session::find_call(uint64_t number) {
  auto found = calls_.find(number);
  return found == calls_.end() ? nullptr : found->second.get();
}

void session::cancel(call& target) {
  if (std::exchange(target.cancelled, true))
    return;
  input.abandon(target);
  if (auto interrupt = std::exchange(target.interrupt, {}))
    interrupt();
}

bool session::overloaded(const caller& who) const {
  const auto& [calls, bytes] = loads_.at(who.who.key);
  return calls > most_calls_in_flight ||
         bytes > most_full_requests_in_flight * settings().mcp_max_request_bytes;
}

mcp::refusal lost(const error& cause, mcp::executed ran) {
  return {mcp::refusal_code::unavailable,
          fmt::format("It failed because {}. Try again.", cause.message), ran};
}

} // namespace graph_os::serving
