#include "transports/upstream/http/channel.hpp"

#include <utility>

#include "config/base/crypto.hpp"
#include "config/base/log.hpp"
#include "transports/upstream/http/header_lines.hpp"

namespace graph_os::upstream::http {
namespace {

constexpr size_t most_one_way_posts = 8;
constexpr size_t most_one_way_waiting = 4096;
constexpr auto one_way_timeout = std::chrono::seconds{30};
constexpr auto goodbye_timeout = std::chrono::seconds{2};
constexpr std::string_view end_of_handshake = "notifications/initialized";

} // namespace

void channel::start(listener events) {
  listener_ = std::move(events);
  child_->on_token = [weak = weak_from_this()](const std::string& token) {
    if (auto self = weak.lock())
      self->emit(secret_used{token});
  };
  if (transport_ == config::child_transport::sse)
    open_sse(std::nullopt);
  if (!child_->place.user.empty())
    emit(secret_used{to_base64(child_->place.user)});
}

void channel::send(outgoing message) {
  if (closed_)
    return;
  if (message.request == 0 && held_.size() + one_way_.size() >= most_one_way_waiting)
    return log::debug("a remote child takes no notifications; one is dropped");
  if (holding_)
    return held_.push_back(std::move(message));
  if (message.request != 0)
    return post_request(std::move(message));
  // Posts may overtake each other, and servers refuse a request that comes before this one.
  holding_ = message.method == end_of_handshake;
  one_way_.push_back(std::move(message));
  post_one_way();
}

void channel::release() {
  holding_ = false;
  for (auto& message : std::exchange(held_, {}))
    send(std::move(message));
}

void channel::abandon(request_id request) {
  std::erase_if(held_, [&](const outgoing& message) { return message.request == request; });
  if (auto call = calls_.extract(request))
    call.mapped().current->cancel();
}

void channel::pause(bool paused) {
  child_->paused = paused;
  if (!paused)
    resume_reading();
}

void channel::taken() {
  if (child_->unread->batch_taken())
    child_->http.post([self = shared_from_this()] { self->resume_reading(); });
}

void channel::resume_reading() {
  for (auto& [request, call] : calls_)
    call.current->resume();
  if (listening_.current)
    listening_.current->resume();
}

void channel::close(answer<void> ended) {
  closed_ = true;
  listener_ = {};
  held_.clear();
  for (auto& [request, call] : std::exchange(calls_, {}))
    call.current->cancel();
  if (auto open = std::move(listening_.current))
    open->cancel();
  if (session_header_.empty())
    return ended.deliver({});
  auto waiter = std::make_shared<answer<void>>(std::move(ended));
  begin({.method = verb::remove,
         .headers = session_headers(),
         .timeout = goodbye_timeout,
         .on_end = [waiter](reply&) { waiter->deliver({}); }});
  session_header_.clear();
  // The wait for a token is no part of the request's own timeout.
  runtime_.wake_at(runtime_.now() + goodbye_timeout, [waiter, &http = child_->http] {
    http.post([waiter] { waiter->deliver({}); });
  });
}

std::vector<std::string> channel::session_headers() const {
  std::vector<std::string> lines;
  lines.reserve(4);
  for (const auto* line : {&session_header_, &revision_header_})
    if (!line->empty())
      lines.push_back(*line);
  return lines;
}

exchange::plan channel::plan_post(outgoing& message) {
  auto revision = message.revision ? mcp::to_string(*message.revision) : "";
  if (revision.empty())
    revision_header_.clear();
  else if (!revision_header_.ends_with(revision))
    revision_header_ = fmt::format("MCP-Protocol-Version: {}", revision);
  exchange::plan post{.headers = session_headers(),
                      .body = std::move(message.text),
                      .repeatable = message.method != "tools/call"};
  if (message.revision == mcp::modern && !message.method.empty())
    post.headers.push_back(std::string{"Mcp-Method: "}.append(message.method));
  return post;
}

std::shared_ptr<exchange> channel::begin(exchange::plan what) {
  auto started = std::make_shared<exchange>(child_, std::move(what));
  started->begin();
  return started;
}

void channel::post_request(outgoing message) {
  auto request = message.request;
  bool opens = message.method == "initialize";
  if (opens && transport_ == config::child_transport::remote)
    handshake_ = message;
  auto post = plan_post(message);
  for (const auto& [name, value] : message.headers) {
    auto line = header_line(name, value);
    if (!line)
      return emit(request_failed{request, line.error().message, 0, false});
    post.headers.push_back(std::move(*line));
  }
  post.on_event = [this, request, opens](sse_event& item, const reply& response) {
    if (opens)
      keep_session(response);
    take_event(request, item);
  };
  bool named_session = !session_header_.empty() || transport_ == config::child_transport::sse;
  post.on_end = [this, request, opens, named_session](reply& response) {
    if (opens)
      keep_session(response);
    end_post(request, named_session, response);
  };
  calls_[request] = {.current = begin(std::move(post)),
                     .resumable = message.revision != mcp::modern};
}

void channel::post_one_way() {
  for (; !one_way_.empty() && one_way_posts_ < most_one_way_posts; one_way_.pop_front()) {
    bool ends_handshake = one_way_.front().method == end_of_handshake;
    auto post = plan_post(one_way_.front());
    post.timeout = one_way_timeout;
    post.on_end = [this, self = shared_from_this(), ends_handshake](reply&) {
      --one_way_posts_;
      if (closed_)
        return;
      if (ends_handshake && transport_ != config::child_transport::sse)
        listen();
      if (ends_handshake)
        release();
      post_one_way();
    };
    ++one_way_posts_;
    begin(std::move(post));
  }
}

void channel::keep_session(const reply& response) {
  if (!response.session_id.empty())
    session_header_ = header_line("Mcp-Session-Id", response.session_id).value_or("");
}

void channel::end_post(request_id request, bool named_session, reply& response) {
  if (handshake_ && handshake_->request == request) {
    auto message = *std::exchange(handshake_, std::nullopt);
    if (response.turned_away() && !response.is_modern_error()) {
      calls_.erase(request);
      held_.push_front(std::move(message));
      return open_sse(response.explain(request));
    }
  }
  if (named_session && response.lost_session()) {
    calls_.erase(request);
    return emit(
        request_failed{request, "the child has ended the session", response.status, false, true});
  }
  // On HTTP+SSE, the response comes on the GET stream.
  if (transport_ == config::child_transport::sse && response.ok())
    calls_.erase(request);
  else
    end_call(request, response);
}

void channel::end_call(request_id request, reply& response) {
  auto& call = calls_.at(request);
  if (response.too_large) {
    emit(oversized{request});
  } else if (!call.answered) {
    if (resume_later(request, call, response))
      return;
    auto failed = response.explain(request);
    bool whole_json = response.ok() && response.type == content::json && response.failure.empty();
    if ((whole_json && !response.body.empty()) || response.rpc_error())
      emit(received{std::move(response.body), request});
    // Counts only if that body was not the response.
    emit(std::move(failed));
  }
  calls_.erase(request);
}

void channel::emit(event happened) {
  if (unsent_events_.empty()) {
    unsent_events_.reserve(2);
    child_->http.defer([self = shared_from_this()] {
      self->child_->unread->end_batch();
      if (auto events = std::exchange(self->unsent_events_, {}); self->listener_)
        self->listener_(std::move(events));
    });
  }
  const auto* message = std::get_if<received>(&happened);
  child_->unread->add(sizeof(event) + (message != nullptr ? message->text.capacity() : 0));
  unsent_events_.push_back(std::move(happened));
}

void channel::after(duration wait, callback<> action) {
  auto run = [weak = weak_from_this(), action = std::move(action)] mutable {
    if (auto self = weak.lock(); self && !self->closed_)
      action();
  };
  runtime_.wake_at(runtime_.now() + wait, [&http = child_->http, run = std::move(run)] mutable {
    http.post(std::move(run));
  });
}

} // namespace graph_os::upstream::http
