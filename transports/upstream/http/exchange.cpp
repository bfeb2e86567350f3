#include "transports/upstream/http/exchange.hpp"

#include <utility>

namespace graph_os::upstream::http {
namespace {

constexpr int most_redirects = 5;
constexpr size_t longest_error_body = 64 << 10;

} // namespace

void exchange::begin() {
  if (auto token = child_->tokens->current())
    send_with(std::move(token));
  else
    renew_token("");
}

void exchange::cancel() {
  if (!std::exchange(over_, true))
    child_->http.cancel(shared_from_this());
}

void exchange::resume() {
  if (std::exchange(held_, false))
    child_->http.resume(shared_from_this());
}

void exchange::send_with(bearer::token_ptr token) {
  token_ = std::move(token);
  if (auto last = std::exchange(child_->last_token, token_);
      last != token_ && !token_->value.empty() && (!last || last->value != token_->value))
    child_->on_token(token_->value);
  reply_ = {};
  child_->http.start(shared_from_this());
}

void exchange::renew_token(std::string rejected) {
  auto carry_on = [this, self = shared_from_this()](const expected<bearer::token_ptr>& token) {
    if (over_)
      return;
    if (token && (!token_ || (*token)->value != token_->value))
      return send_with(*token);
    if (!token)
      reply_ = {.status = 401, .advice = token.error().message, .lacks_token = true};
    finish();
  };
  child_->tokens->renew(std::move(rejected), std::move(carry_on));
}

request exchange::prepare() {
  static const std::string accept_both = "Accept: application/json, text/event-stream";
  static const std::string accept_events = "Accept: text/event-stream";
  static const std::string json_body = "Content-Type: application/json";
  static const std::string no_expect = "Expect:";
  request made{plan_.method, place().url(),    place().loopback, {},
               plan_.body,   plan_.repeatable, plan_.timeout};
  made.headers.reserve(4 + child_->headers.size() + plan_.headers.size());
  if (plan_.method == verb::post)
    made.headers.insert(made.headers.end(), {&accept_both, &json_body, &no_expect});
  else if (plan_.method == verb::get)
    made.headers.push_back(&accept_events);
  if (!token_->header.empty())
    made.headers.push_back(&token_->header);
  for (const auto* lines : {&child_->headers, &plan_.headers})
    for (const auto& line : *lines)
      made.headers.push_back(&line);
  return made;
}

void exchange::on_head(const head& response) {
  reply_.status = response.status();
  reply_.type = content_of(response["content-type"]);
  if (reply_.ok()) {
    reply_.session_id = response["mcp-session-id"];
    if (reply_.streamed() && plan_.on_event)
      events_.emplace(child_->max_message_bytes);
    return;
  }
  location_ = response["location"];
  reply_.retry_after = response["retry-after"];
  challenge_ = oauth::parse_challenge(response["www-authenticate"]);
}

transfer::flow exchange::on_data(std::string_view bytes) {
  if (over_)
    return flow::stop;
  if (events_)
    return read_events(bytes);
  bool wanted = reply_.ok() && reply_.type == content::json && plan_.on_event;
  auto size = reply_.body.size() + bytes.size();
  if (size > (wanted ? child_->max_message_bytes : longest_error_body)) {
    reply_.too_large = wanted;
    reply_.body = {};
    return flow::stop;
  }
  reply_.body.reserve(size + wire::check_padding);
  reply_.body += bytes;
  return flow::more;
}

transfer::flow exchange::read_events(std::string_view bytes) {
  if (child_->paused || child_->unread->full()) {
    held_ = true;
    return flow::pause;
  }
  for (auto& event : events_->feed(bytes)) {
    if (event.data.too_long() && !plan_.shared_stream)
      reply_.too_large = true;
    else if (!over_ && !reply_.too_large)
      plan_.on_event(event, reply_);
  }
  reply_.too_large |= events_->overflowing() && !plan_.shared_stream;
  return reply_.too_large ? flow::stop : flow::more;
}

void exchange::on_end(std::string_view failure, bool sent) {
  if (over_)
    return;
  reply_.sent = sent;
  if (!failure.empty())
    reply_.failure = fmt::format(
        "{}: {}", sent ? "the exchange with the child broke off" : "the child cannot be reached",
        failure);
  if (reply_.status / 100 == 3 && follow_redirect())
    return;
  if (reply_.status != 401 && reply_.status != 403)
    return finish();
  bool wants_scope = challenge_.wants_more_scope();
  reply_.advice = child_->tokens->source().advice(wants_scope ? challenge_.scope : "");
  if ((reply_.status == 403 && !wants_scope) || std::exchange(token_refused_, true))
    return finish();
  // A refresh would bring no further scope, but a person may have logged in again.
  renew_token(wants_scope ? "" : token_->value);
}

bool exchange::follow_redirect() {
  // The other redirects turn a POST into a GET, and may come after it was acted on.
  bool keeps_method = reply_.status == 307 || reply_.status == 308;
  reply_.sent = !keeps_method && reply_.status != 301;
  auto next = locate_beside(place(), location_);
  if (!next) {
    reply_.failure = "the child redirects to an address that " + next.error().message;
  } else if ((!keeps_method && plan_.method != verb::get) || ++redirects_ > most_redirects) {
    reply_.failure = fmt::format(
        "the child keeps redirecting, or does so in a way that a POST cannot follow (HTTP {})",
        reply_.status);
  } else {
    moved_to_ = std::move(*next);
    send_with(token_);
    return true;
  }
  return false;
}

void exchange::finish() {
  over_ = true;
  if (events_)
    reply_.position = events_->position();
  if (reply_.body.starts_with("\xEF\xBB\xBF"))
    reply_.body.erase(0, 3);
  plan_.on_end(reply_);
}

} // namespace graph_os::upstream::http
