#include "actors/session/input.hpp"

#include <utility>

#include "actors/session/methods.hpp"
#include "actors/session/session.hpp"

namespace graph_os::serving {
namespace {

constexpr size_t most_open_questions = 1000;

bool same_request(const rpc::message& a, const rpc::message& b) {
  auto same = [&](std::string_view key) {
    auto first = a.params[key], second = b.params[key];
    // Respelling a large value would hold up the loop, so that one must come back as it went.
    return first == second || (std::max(first.size(), second.size()) <= rpc::large_text &&
                               wire::canonical(first) == wire::canonical(second));
  };
  return a.method == b.method && same("name") && same("uri") && same("arguments");
}

bool still_allowed(const call& current, const caller& who) {
  const auto* server = current.catalog->find_server(current.record->server);
  return who.scopes.covers(current.record->tier.value_or(tier::write)) && server &&
         server->visible_to(who);
}

rpc::failure cannot_ask(std::string_view why) {
  return rpc::make_failure(rpc::invalid_request,
                           fmt::format("The client cannot be asked: {}", why));
}

} // namespace

verdict refuse_foreign_state(call& current) {
  if (!current.client.is_modern() || current.params()["requestState"].empty())
    return std::nullopt;
  return denied(
      current,
      invalid_params("Invalid params: this requestState has been used, has lapsed, or is not for "
                     "this call. This request ran nothing, but the call that it continues may have "
                     "run; check its effect before you repeat it without the requestState."));
}

wire::payload client_input::sealed(uint64_t number, const caller& who) const {
  auto body = ticket{owner_.memory().pool_index, number}.body();
  return wire::payload{wire::quote(owner_.services().seal.wrap(body, who.who.key))};
}

std::optional<uint64_t> client_input::unsealed(const from_client& request) const {
  auto state = wire::to_string(request.message.params["requestState"]);
  if (state.empty())
    return std::nullopt;
  auto named =
      ticket::read(owner_.services().seal.unwrap(state, request.caller->who.key).value_or(""));
  return named ? std::optional{named->number} : std::nullopt;
}

void client_input::ask(call& current, input_round round) {
  if (current.cancelled)
    return round.reply.deliver(mcp::cancelled{});
  if (!current.client.is_modern())
    return ask_in_turn(current.number, std::move(round), {});
  const auto& method = current.request.message.method;
  if (current.stage)
    return round.reply.deliver(cannot_ask("a task has no client"));
  if (mcp::named_by(method).empty())
    return round.reply.deliver(cannot_ask(fmt::format("{} allows no input", method)));
  if (current.rounds.size() >= most_open_questions)
    return round.reply.deliver(cannot_ask("too many questions are open"));
  current.rounds.push_back(std::move(round));
  if (current.request.reply)
    park(current);
}

// One after the other, since a person answers one form at a time.
void client_input::ask_in_turn(uint64_t number, input_round round,
                               std::vector<std::string> responses) {
  auto* current = owner_.find_call(number);
  if (!current || current->cancelled)
    return round.reply.deliver(mcp::cancelled{});
  wire::object questions{round.requests.text()};
  if (responses.size() == questions.size()) {
    wire::writer all;
    for (size_t i = 0; const auto& question : questions)
      all.add({question.key, responses[i++]});
    return round.reply.deliver(
        mcp::result{responses.empty() ? wire::payload{} : wire::payload{all.finish()}});
  }
  wire::object next{std::next(questions.begin(), static_cast<ptrdiff_t>(responses.size()))->value};
  auto receive = [this, number, round = std::move(round),
                  responses = std::move(responses)](expected<mcp::outcome> got) mutable {
    const auto* response = got ? std::get_if<mcp::result>(&*got) : nullptr;
    if (!response)
      return round.reply.deliver(std::move(got));
    responses.emplace_back(response->object.text());
    ask_in_turn(number, std::move(round), std::move(responses));
  };
  request(current->request.stream, number, wire::to_string(next["method"]), next["params"],
          owner_.then<mcp::outcome>(std::move(receive)));
}

uint64_t client_input::request(const stream_ptr& stream, uint64_t number, std::string_view method,
                               std::string_view params, answer<mcp::outcome> reply) {
  const auto& kept = owner_.memory().kept;
  auto id = owner_.services().numbers++ + (kept ? kept->first_question() : 0);
  if (!stream || requests_.size() >= most_open_questions) {
    reply.deliver(
        cannot_ask(stream ? "too many questions are open" : "its request takes no stream"));
    return id;
  }
  auto lapse = owner_.after(consent_lifetime, [this, id] {
    finish_request(id, mcp::refusal{mcp::refusal_code::timeout,
                                    "The client did not answer the child's question.",
                                    mcp::executed::unknown});
  });
  requests_.emplace(id, open_request{number, stream, std::move(reply), std::move(lapse)});
  stream->send(rpc::request(std::to_string(id), method, params));
  return id;
}

void client_input::request_roots(const stream_ptr& stream, answer<mcp::outcome> reply) {
  const auto& client = owner_.memory().client;
  if (!client || !client->lacks("roots/list", "{}").empty())
    return reply.deliver(rpc::make_failure(rpc::method_not_found, "The client has no roots"));
  request(stream, 0, "roots/list", "{}", std::move(reply));
}

void client_input::finish_request(uint64_t id, mcp::outcome ending) {
  if (auto open = requests_.extract(id))
    open.mapped().reply.deliver(std::move(ending));
}

void client_input::cancel_request(uint64_t id) {
  if (auto open = requests_.find(id); open != requests_.end())
    open->second.stream->send(rpc::notification(
        "notifications/cancelled", wire::writer{}.raw("requestId", std::to_string(id)).finish()));
  finish_request(id, mcp::cancelled{});
}

void client_input::take_response(const rpc::message& response) {
  auto id = wire::to_integer(response.id).value_or(0);
  if (response.error.empty())
    finish_request(id, mcp::result{response.text.part(response.result)});
  else
    finish_request(id, rpc::failure{response.text.part(response.error)});
}

void client_input::park(call& current) {
  current.ticket = owner_.services().numbers++;
  parked_.emplace(current.ticket, current.number);
  current.lapse = owner_.after(consent_lifetime, [this, &current] { owner_.cancel(current); });
  current.round_is_out = true;
  owner_.respond(current, mcp::input_needed{current.rounds.front().requests,
                                            sealed(current.ticket, current.who())});
}

bool client_input::resume(from_client& retry, const client_profile& client) {
  auto entry = parked_.empty() ? parked_.end() : parked_.find(unsealed(retry).value_or(0));
  if (entry == parked_.end())
    return false;
  auto& current = *owner_.find_call(entry->second);
  if (!same_request(current.request.message, retry.message) ||
      !still_allowed(current, *retry.caller))
    return false;
  parked_.erase(entry);
  current.lapse = {};
  current.request = std::move(retry);
  current.client = client;
  if (std::exchange(current.round_is_out, false)) {
    current.rounds.front().reply.deliver(
        mcp::result{current.request.message.text.part(current.params()["inputResponses"])});
    current.rounds.erase(current.rounds.begin());
  }
  if (!current.rounds.empty())
    park(current);
  return true;
}

step<bool> client_input::await_retry(call& current) {
  std::ignore = co_await graph_os::ask<mcp::outcome>(owner_, [&](answer<mcp::outcome> retried) {
    current.rounds.push_back({{}, std::move(retried)});
    current.round_is_out = true;
  });
  co_return true;
}

void client_input::withdraw(call& current) {
  current.round_is_out = false;
  for (auto& round : std::exchange(current.rounds, {}))
    round.reply.deliver(mcp::cancelled{});
  for (auto open = requests_.begin(); open != requests_.end();)
    if (auto one = open++; one->second.call == current.number)
      cancel_request(one->first);
}

void client_input::abandon(call& current) {
  parked_.erase(current.ticket);
  current.lapse = {};
  withdraw(current);
}

} // namespace graph_os::serving
