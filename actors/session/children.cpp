#include "actors/session/children.hpp"

#include <algorithm>

#include "actors/session/dialect.hpp"
#include "actors/session/methods.hpp"
#include "actors/session/session.hpp"
#include "actors/session/tracing.hpp"

namespace graph_os::serving {
namespace {

constexpr size_t most_input_rounds = 100;

void pass_on(call& current, std::string_view method, const wire::payload& params) {
  const auto& request = current.request;
  if (!request.stream || !request.reply || current.cancelled)
    return;
  wire::object fields{params.text()};
  auto token = request.message.meta["progressToken"];
  if (method == "notifications/progress" && !token.empty())
    request.stream->send(
        rpc::notification(method, wire::with_member(fields, "progressToken", token)));
  else if (method == "notifications/message"
               ? current.client.wants_log(wire::to_string(fields["level"]))
               : method == "notifications/elicitation/complete" && !current.client.is_modern())
    request.stream->send(rpc::notification(method, params.text()));
}

/// A child's `inputRequests` as the client gets them, or why the client cannot be asked.
std::expected<wire::payload, rpc::failure> to_questions(const call& current,
                                                        const server_record& server,
                                                        std::string_view requests) {
  if (requests.empty())
    return wire::payload{};
  wire::writer questions;
  for (auto [key, request] : wire::object{requests}) {
    wire::object fields{request};
    auto method = wire::to_string(fields["method"]);
    if (method != "elicitation/create" && method != "sampling/createMessage" &&
        !(method == "roots/list" && server.entry->roots))
      return std::unexpected{rpc::make_failure(
          rpc::internal_error, fmt::format("{} asked for {}, which its entry does not allow",
                                           server.entry->name, method))};
    if (auto missing = current.client.lacks(method, fields["params"]); !missing.empty())
      return std::unexpected{rpc::make_failure(
          current.client.is_modern() ? rpc::missing_capability : rpc::method_not_found,
          fmt::format("{} needs {}, which this client does not support", server.entry->name,
                      method),
          wire::writer{}.raw("requiredCapabilities", missing).finish())};
    auto params =
        to_question(method, fields["params"], server.entry->name, current.client.revision);
    questions.add({key, wire::writer{}.text("method", method).raw("params", params).finish()});
  }
  return wire::payload{questions.finish()};
}

/// Asks the client an older child's one question, again if a retry comes without the answer.
void relay_question(call& current, const wire::payload& questions, answer<mcp::outcome> reply) {
  auto& owner = current.owner;
  auto receive = [&owner, number = current.number, questions,
                  reply = std::move(reply)](expected<mcp::outcome> got) mutable {
    const auto* responses = got ? std::get_if<mcp::result>(&*got) : nullptr;
    if (!responses)
      return reply.deliver(std::move(got));
    auto response = wire::object{responses->object.text()}["input"];
    if (wire::is_object(response))
      reply.deliver(mcp::result{responses->object.part(response)});
    else if (auto* waiting = owner.find_call(number))
      relay_question(*waiting, questions, std::move(reply));
  };
  owner.input.ask(current, {questions, owner.then<mcp::outcome>(std::move(receive))});
}

class call_observer final : public child_observer {
public:
  call_observer(const call& current, const server_record& server)
      : turns_{current.owner.own_turns()},
        owner_{current.owner},
        number_{current.number},
        server_{server} {}

  void notify(std::string_view method, wire::payload params) override {
    turns_->post([&owner = owner_, number = number_, method = std::string{method},
                  params = std::move(params)] {
      if (auto* current = owner.find_call(number))
        pass_on(*current, method, params);
    });
  }

  void ask(std::string_view method, wire::payload params, answer<mcp::outcome> reply) override {
    auto request = wire::writer{}.text("method", method).raw("params", params.text()).finish();
    // The server's record lies in the call's snapshot, and so is there as long as the call.
    turns_->post([&owner = owner_, number = number_, &server = server_, request,
                  for_roots = method == "roots/list", reply = std::move(reply)] mutable {
      auto* current = owner.find_call(number);
      if (for_roots && !(current && current->client.is_modern()))
        return owner.input.request_roots(current ? current->request.stream : owner.memory().stream,
                                         std::move(reply));
      if (!current)
        return;
      auto questions =
          to_questions(*current, server, wire::writer{}.raw("input", request).finish());
      if (questions)
        relay_question(*current, *questions, std::move(reply));
      else
        reply.deliver(rpc::make_failure(rpc::method_not_found, questions.error().message()));
    });
  }

private:
  std::shared_ptr<const turns> turns_;
  session& owner_;
  uint64_t number_;
  const server_record& server_;
};

class listening_observer final : public child_observer {
public:
  listening_observer(std::function<void(std::string, wire::payload)> listener,
                     std::function<void(answer<mcp::outcome>)> ask_for_roots)
      : listener_{std::move(listener)}, ask_for_roots_{std::move(ask_for_roots)} {}

  void notify(std::string_view method, wire::payload params) override {
    listener_(std::string{method}, std::move(params));
  }

  void ask(std::string_view method, wire::payload, answer<mcp::outcome> reply) override {
    if (method == "roots/list" && ask_for_roots_)
      return ask_for_roots_(std::move(reply));
    reply.deliver(
        rpc::make_failure(rpc::invalid_request, "A client can be asked only during its call"));
  }

private:
  std::function<void(std::string, wire::payload)> listener_;
  std::function<void(answer<mcp::outcome>)> ask_for_roots_;
};

/// What a child may ask this client.
wire::payload capabilities_for(const call& current, const server_record& server) {
  const auto& declared = current.client.capabilities;
  if (declared.text() == "{}")
    return declared;
  wire::object fields{declared.text()};
  return wire::payload{wire::writer{}
                           .raw("elicitation", fields["elicitation"])
                           .raw("sampling", fields["sampling"])
                           .raw("roots", server.entry->roots ? fields["roots"] : "")
                           .finish()};
}

/// Errors about the hop to the child would make a client mend a request that is right.
mcp::outcome as_childs_error(const rpc::failure& failure, const server_record& server) {
  if (failure.code() != rpc::header_mismatch && failure.code() != rpc::unsupported_version)
    return with_marked_links(failure, server.entry->name);
  return rpc::make_failure(rpc::internal_error,
                           "The child refused the request: " + failure.message());
}

step<mcp::outcome> ask_client(call& current, const server_record& server, wire::payload requests) {
  auto questions = to_questions(current, server, requests.text());
  if (!questions)
    co_return questions.error();
  auto responses = co_await ask<mcp::outcome>(current.owner, [&](answer<mcp::outcome> reply) {
    current.owner.input.ask(current, {*questions, std::move(reply)});
  });
  co_return responses.value_or(mcp::cancelled{});
}

/// A child's error ends the call, unless it names links that the client then accepts: 2026-07-28
/// has no such error, so there they travel as `input_required`.
step<verdict> end_with_error(call& current, const server_record& server, rpc::failure failure) {
  auto links = required_links(failure);
  if (links.empty() || !current.client.is_modern())
    co_return as_childs_error(failure, server);
  auto responses = co_await ask_client(current, server, links);
  const auto* given = std::get_if<mcp::result>(&responses);
  if (!given)
    co_return responses;
  wire::object answers{given->object.text()};
  for (const auto& link : wire::object{links.text()})
    if (!wire::equals(wire::object{answers[wire::to_string(link.key)]}["action"], "accept"))
      co_return as_childs_error(failure, server);
  co_return std::nullopt;
}

} // namespace

std::shared_ptr<child_observer> notification_observer(
    std::function<void(std::string, wire::payload)> listener,
    std::function<void(answer<mcp::outcome>)> ask_for_roots) {
  return std::make_shared<listening_observer>(std::move(listener), std::move(ask_for_roots));
}

connection_owner owner_of(call& current, const server_record& server) {
  auto& memory = current.owner.memory();
  auto& used = memory.private_servers;
  if (!memory.hash.empty() &&
      (server.entry->isolation == config::isolation::session || server.entry->roots) &&
      std::find(used.begin(), used.end(), server.server) == used.end())
    used.push_back(server.server);
  return {current.request.caller, memory.hash};
}

std::shared_ptr<child_request> request_for(const call& current, std::string_view method,
                                           std::string params) {
  const auto& message = current.request.message;
  auto made = std::make_shared<child_request>();
  auto& request = *made;
  request.call = current.number;
  request.method = method;
  request.params = std::move(params);
  wire::writer passed{0};
  for (const auto& one : message.meta) {
    if (wire::equals(one.key, "progressToken"))
      request.wants_progress = current.request.stream != nullptr && one.value != "null";
    else if (!one.key.starts_with("\"io.modelcontextprotocol/") && !one.key.contains('\\'))
      passed.add(one);
  }
  if (!passed.empty())
    request.meta = passed.finish();
  if (current.span)
    request.meta = with_trace_context(request.meta, *current.span);
  request.log_level = current.client.log_level;
  if (current.client.is_modern() && !current.answered_gate)
    request.input_responses = message.text.part(message.params["inputResponses"]);
  return made;
}

step<mcp::outcome> call_server(call& current, const server_record& server,
                               std::shared_ptr<child_request> request, std::string prefix) {
  auto& owner = current.owner;
  current.record->server = server.entry->name;
  if (!current.tool) {
    if (auto no = refuse_foreign_state(current))
      co_return *no;
    if (*owner.services().audit_failing)
      if (auto no = co_await record_start(current))
        co_return *no;
  }
  request->owner = owner_of(current, server);
  request->observer = std::make_shared<call_observer>(current, server);
  request->session_observer = owner.subscribers.log_observer(current);
  on_cancel tell{current,
                 [&server, number = current.number] { server.server.send(cancel_call{number}); }};

  for (size_t round = 0; round < most_input_rounds && !current.cancelled; ++round) {
    request->capabilities = capabilities_for(current, server);
    current.reached_child = true;
    auto ending = co_await ask<mcp::outcome>(owner, [&](answer<mcp::outcome> reply) {
      server.server.send(call_child{request, std::move(reply)});
    });
    owner.input.withdraw(current);
    if (!ending)
      co_return lost(ending.error(), mcp::executed::unknown);
    if (auto* result = std::get_if<mcp::result>(&*ending); result && !prefix.empty()) {
      auto add_prefix = [whole = *result, prefix] { return with_prefixed_uris(whole, prefix); };
      co_return co_await compute<mcp::result>(owner, result->object.size(), add_prefix);
    }
    if (std::holds_alternative<mcp::result>(*ending))
      co_return std::move(*ending);
    // What was sent is the fleet's to read, so a further round has a request of its own.
    request = std::make_shared<child_request>(*request);
    if (const auto* failure = std::get_if<rpc::failure>(&*ending)) {
      if (auto end = co_await end_with_error(current, server, *failure))
        co_return *end;
      continue;
    }
    const auto* needed = std::get_if<mcp::input_needed>(&*ending);
    if (!needed)
      co_return std::move(*ending);

    auto responses = co_await ask_client(current, server, needed->requests);
    if (!std::holds_alternative<mcp::result>(responses)) {
      // The server holds a connection for the next round.
      server.server.send(cancel_call{current.number});
      co_return responses;
    }
    request->input_responses = std::get<mcp::result>(responses).object;
    request->request_state = needed->state;
  }
  if (current.cancelled)
    co_return mcp::cancelled{};
  co_return mcp::refusal{mcp::refusal_code::unavailable,
                         fmt::format("{} asked for input {} times without finishing.",
                                     server.entry->name, most_input_rounds),
                         mcp::executed::unknown};
}

} // namespace graph_os::serving
