#include "transports/http/server/restinio_exchange.hpp"

#include <restinio/uri_helpers.hpp>
#include <utility>

namespace graph_os::http {
namespace {

/// Output up to this size draws on no allowance, so that slow readers hold up no ordinary answer.
constexpr size_t small_output = 64 << 10;

/// What serving a request takes, however short it is.
constexpr size_t bytes_of_any_request = 4 << 10;

restinio::http_status_line_t status_line(int status) {
  return {restinio::http_status_code_t{static_cast<uint16_t>(status)},
          http_status_str(static_cast<http_status>(status))};
}

const std::string& date_header() {
  thread_local std::time_t second = 0;
  thread_local std::string text;
  if (auto now = std::time(nullptr); std::exchange(second, now) != now)
    text = restinio::make_date_field_value(now);
  return text;
}

} // namespace

restinio_exchange::restinio_exchange(std::shared_ptr<peer> from, restinio::request_handle_t arrived)
    : peer_{std::move(from)},
      request_{std::move(arrived)},
      upload_{peer_->end_request()},
      backlog_{peer_->shared->strangers_backlog.another()},
      last_on_connection_{peer_->is_cut_short()} {
  peer_->shared->request_began();
}

restinio_exchange::~restinio_exchange() {
  if (!stands_until_)
    peer_->shared->request_ended();
  if (finished_ || peer_->shared->stopped)
    return;
  peer_->run([client = peer_, request = std::move(request_), stream = std::move(stream_),
              lost = std::exchange(lost_, {})] mutable {
    auto written = [client](std::error_code) { client->response_written(); };
    if (stream)
      stream->done(written);
    else
      request->create_response(status_line(500))
          .connection_close()
          .append_header(restinio::http_field::content_type, "text/plain")
          .set_body("the part of graph-os that held this request stopped\n")
          .done(written);
    if (lost)
      lost();
  });
}

std::string restinio_exchange::parameter(std::string_view name) const try {
  using restinio::parse_query_traits::relaxed;
  return std::string{
      restinio::parse_query<relaxed>(request_->header().query()).get_param(name).value_or("")};
} catch (const restinio::exception_t&) {
  return {};
}

std::vector<std::pair<std::string, std::string>> restinio_exchange::headers(
    std::string_view prefix) const {
  return upload_.headers.starting_with(prefix);
}

bool restinio_exchange::vouch(const std::string& principal) {
  const auto* owner = peer_->let_to(principal);
  if (!owner) {
    last_on_connection_ = true;
    return false;
  }
  backlog_ = owner->backlog.another();
  in_progress_ = owner->in_progress.another();
  return in_progress_.resize(upload_.other_bytes + bytes_of_any_request);
}

void restinio_exchange::resume(callback<> action) {
  peer_->run(std::move(action));
}

void restinio_exchange::add_header(std::string name, std::string value) {
  std::erase_if(value, [](char c) { return c == '\r' || c == '\n'; });
  response_headers_.emplace_back(std::move(name), std::move(value));
}

template <class Output>
restinio::response_builder_t<Output> restinio_exchange::start_response(int status,
                                                                       std::string_view type) {
  auto response = request_->create_response<Output>(status_line(status));
  if (last_on_connection_ || peer_->shared->draining)
    response.connection_close();
  response.append_header(restinio::http_field::date, date_header());
  if (!type.empty())
    response.append_header(restinio::http_field::content_type, std::string{type});
  for (auto& [name, value] : response_headers_)
    response.append_header(std::move(name), std::move(value));
  return response;
}

void restinio_exchange::respond(int status, std::string body, std::string_view type) {
  peer_->run([self = shared_from_this(), status, body = std::move(body), type] mutable {
    self->lost_ = {};
    if (!self->stream_)
      return self->send_whole(status, std::move(body), type);
    if (!body.empty())
      self->queue({"event: message\ndata: ", body, "\n\n"});
    self->end_stream();
  });
}

void restinio_exchange::send_whole(int status, std::string body, std::string_view type) {
  if (std::exchange(finished_, true))
    return;
  // The answer to a POST may tell of a write, so only that to a GET is given up for want of room.
  if (!hold_output(body.size()) && method() == "GET") {
    status = 503;
    type = "text/plain";
    body = "too many large responses are waiting to be read; try again shortly\n";
  }
  in_progress_.force(in_progress_.size() + std::min(body.size(), small_output));
  auto response =
      start_response<restinio::user_controlled_output_t>(status, body.empty() ? "" : type);
  response.set_content_length(body.size());
  if (method() != "HEAD")
    response.set_body(std::move(body));
  response.done([self = shared_from_this()](std::error_code) {
    self->backlog_.resize(0);
    self->peer_->response_written();
  });
}

void restinio_exchange::send_event(std::string data, std::string_view name) {
  peer_->run([self = shared_from_this(), data = std::move(data), name] {
    if (data.empty())
      self->queue({":\n\n"});
    else
      self->queue({"event: ", name, "\ndata: ", data, "\n\n"});
    self->flush();
  });
}

bool restinio_exchange::hold_output(size_t bytes) {
  return backlog_.resize(bytes > small_output ? bytes : 0);
}

// An event of any size is taken as long as the client has kept up with those before it.
void restinio_exchange::queue(std::initializer_list<std::string_view> parts) {
  if (finished_)
    return;
  auto waiting = in_transit_ + unsent_.size();
  if (unsent_.size() > peer_->shared->limits.stream_backlog_bytes || !hold_output(waiting))
    return peer_->drop();
  if (!stream_) {
    add_header("Cache-Control", "no-cache, no-transform");
    add_header("X-Accel-Buffering", "no");
    stream_.emplace(start_response<restinio::chunked_output_t>(200, "text/event-stream"));
  }
  for (auto part : parts)
    unsent_.append(part);
  if (next_comment_ != instant::max())
    next_comment_ = peer_->shared->system.now() + peer_->shared->limits.silence;
}

// One write is out at a time, and events that come meanwhile leave together in the next.
void restinio_exchange::flush() {
  if (finished_ || !stream_ || in_transit_ > 0 || unsent_.empty())
    return;
  in_transit_ = unsent_.size();
  stream_->append_chunk(std::exchange(unsent_, {}))
      .flush([self = shared_from_this()](std::error_code failed) {
        self->in_transit_ = 0;
        self->hold_output(self->unsent_.size());
        if (!failed)
          self->flush();
      });
}

void restinio_exchange::end_stream() {
  if (finished_ || !stream_)
    return;
  finished_ = true;
  stream_->append_chunk(std::exchange(unsent_, {}))
      .done([self = shared_from_this()](std::error_code) {
        self->backlog_.resize(0);
        self->peer_->response_written();
      });
}

void restinio_exchange::on_lost(callback<> lost) {
  peer_->run([self = shared_from_this(), lost = std::move(lost)] mutable {
    if (self->finished_)
      return lost();
    self->lost_ = std::move(lost);
  });
}

void restinio_exchange::keep_alive() {
  peer_->run([self = shared_from_this()] {
    const auto& shared = *self->peer_->shared;
    self->next_comment_ = shared.system.now() + shared.limits.silence;
    self->peer_->check_by(self->next_comment_);
  });
}

void restinio_exchange::stand_until(instant time) {
  peer_->run([self = shared_from_this(), time] {
    if (!std::exchange(self->stands_until_, time))
      self->peer_->shared->request_ended();
    self->peer_->check_by(time);
  });
}

instant restinio_exchange::wake(instant now) {
  if (stands_until_ && now >= *stands_until_) {
    stop_standing();
  } else if (now >= next_comment_) {
    queue({":\n\n"});
    flush();
  }
  return finished_ ? instant::max()
                   : std::min(next_comment_, stands_until_.value_or(instant::max()));
}

void restinio_exchange::stop_standing() {
  if (!stands_until_)
    return;
  queue({":\n\n"});
  end_stream();
  if (auto lost = std::exchange(lost_, {}))
    lost();
}

void restinio_exchange::abandon() {
  finished_ = true;
  // The stream holds the connection, whose queued writes hold this.
  stream_.reset();
  unsent_ = std::string{};
  backlog_.resize(0);
  if (auto lost = std::exchange(lost_, {}))
    lost();
}

} // namespace graph_os::http
