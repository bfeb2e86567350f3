#include "transports/http/server/peer.hpp"

#include <http_parser.h>
#include <utility>

namespace graph_os::http {
namespace {

constexpr size_t largest_head = 32 << 10;

/// Bodies up to this size draw on no allowance, so that no flood of uploads keeps them out.
constexpr size_t small_body = 16 << 10;

constexpr size_t parser_padding = 64;

} // namespace

thread_local peer* peer::parsing = nullptr;

peer::peer(std::shared_ptr<hub> owner, asio::ip::tcp::socket socket, tls_context tls)
    : shared{std::move(owner)},
      stream_{std::move(socket), std::move(tls)},
      executor_{stream_.socket().get_executor()},
      loop_{shared->system.loop().get_executor()},
      alone_{shared->system.threads() <= 1},
      since_{shared->system.now()} {}

peer::~peer() {
  shared->dismiss(*this);
}

std::error_code peer::after_read(std::error_code failed, size_t count) {
  parsing = this;
  read_bytes_ += phase_ == phase::body ? 0 : count;
  if (phase_ == phase::head && (head_bytes_ += count) > largest_head)
    turn_away(431, "the request's headers are larger than 32 KB");
  else if (failed && failed != asio::error::operation_aborted && is_open())
    drop();
  // RESTinio lets go of a connection on any error but `operation_aborted`.
  return is_open() ? failed : asio::error::connection_aborted;
}

size_t peer::request_bytes() const {
  return read_bytes_ + std::min(upload_.bytes.capacity(), small_body);
}

// Strangers need no such bound, as there are few of them.
void peer::after_parse() {
  bool unfinished = phase_ == phase::head || phase_ == phase::body;
  if (!tenant_.principal.empty() && !tenant_.arriving.resize(unfinished ? request_bytes() : 0))
    turn_away(429, "too many of your requests have arrived only in part; this one did not run");
}

const tenant* peer::let_to(const std::string& principal) {
  if (tenant_.principal == principal)
    return &tenant_;
  auto connection = shared->connections.share_for(principal);
  // A proxy's connection passes from one principal to the next, and counts only once.
  tenant_.connection.resize(0);
  if (!connection.resize(1))
    return nullptr;
  tenant_ = {principal, std::move(connection), shared->arriving.share_for(principal),
             shared->in_progress.share_for(principal), shared->backlog.share_for(principal)};
  shared->promote(*this);
  return &tenant_;
}

void peer::before_write() {
  write_deadline_ = shared->system.now() + shared->limits.write_stall;
  check_by(write_deadline_);
}

std::error_code peer::after_write(std::error_code failed) {
  parsing = this;
  write_deadline_ = instant::max();
  if (failed)
    drop();
  return is_open() ? failed : asio::error::connection_aborted;
}

void peer::cancel_io() {
  std::error_code ignored;
  stream_.socket().cancel(ignored);
}

void peer::enter(phase next) {
  phase_ = next;
  since_ = shared->system.now();
  check_by(read_deadline());
}

bool peer::begin_request() {
  if (phase_ != phase::idle)
    return false;
  head_bytes_ = 0;
  enter(phase::head);
  return true;
}

bool peer::begin_body(std::optional<size_t> size) {
  phase_ = phase::body;
  auto authorization = upload_.headers.first("Authorization");
  if (size.value_or(small_body + 1) > small_body && !authorization.empty()) {
    auto handler = shared->handler.lock();
    auto principal = handler ? handler->principal_of(authorization) : "";
    upload_.room =
        (principal.empty() ? shared->unknown_bodies : shared->known_bodies).share_for(principal);
  }
  if (auto bytes = size.value_or(0); bytes > 0) {
    if (!make_room(bytes))
      return false;
    upload_.bytes.reserve(bytes + parser_padding);
  }
  if (same_name(upload_.headers.first("Expect"), "100-continue") && responses_.empty() &&
      !stream_.write_now("HTTP/1.1 100 Continue\r\n\r\n"))
    drop();
  return true;
}

bool peer::add_to_body(std::string_view bytes) {
  if (upload_.fault != body_fault::none)
    return true;
  if (auto needed = upload_.bytes.size() + bytes.size(); needed > upload_.bytes.capacity()) {
    auto doubled = std::max(needed, std::min(2 * needed, shared->limits.body_bytes));
    auto room = needed <= small_body ? std::min(doubled, small_body) : doubled;
    if (!make_room(room))
      return false;
    // A new string, because `reserve` may take twice what it is asked for.
    std::string larger;
    larger.reserve(room);
    upload_.bytes = std::move(larger.append(upload_.bytes));
  }
  upload_.bytes.append(bytes);
  return true;
}

bool peer::make_room(size_t bytes) {
  bool too_large = bytes > shared->limits.body_bytes;
  if (!too_large && (bytes <= small_body || upload_.room.resize(bytes)))
    return true;
  upload_ = {.headers = std::move(upload_.headers),
             .fault = too_large ? body_fault::too_large : body_fault::no_room};
  return false;
}

upload peer::end_request() {
  used_ = true;
  upload_.other_bytes = request_bytes();
  read_bytes_ = 0;
  if (is_open())
    phase_ = upload_.fault == body_fault::none ? phase::idle : phase::cut_short;
  return std::exchange(upload_, {});
}

void peer::add_response(std::weak_ptr<open_response> response) {
  responses_.push_back(std::move(response));
}

void peer::response_written() {
  if (responses_.empty())
    return;
  responses_.erase(responses_.begin());
  if (phase_ == phase::idle)
    enter(phase::idle);
}

instant peer::read_deadline() const {
  const auto& limits = shared->limits;
  if (phase_ == phase::idle && used_)
    return responses_.empty() ? since_ + limits.idle : instant::max();
  if (phase_ == phase::cut_short || phase_ == phase::closed)
    return instant::max();
  return since_ + limits.arrival +
         std::chrono::seconds{upload_.bytes.size() / limits.slowest_upload};
}

void peer::check_by(instant time) {
  if (time >= due.load(std::memory_order_relaxed))
    return;
  due = time;
  shared->sweep_by(time);
}

void peer::check_deadlines() {
  auto now = shared->system.now();
  due = instant::max();
  if (now >= read_deadline() && (phase_ == phase::head || phase_ == phase::body))
    return turn_away(408, "the request arrived too slowly");
  if (now >= std::min(read_deadline(), write_deadline_))
    return drop();
  for (const auto& weak : std::vector{responses_})
    if (auto response = weak.lock())
      check_by(response->wake(now));
  check_by(std::min(read_deadline(), write_deadline_));
}

void peer::close() {
  if (in_parser_ && is_open() && phase_ != phase::cut_short)
    return turn_away(400, "the request is not valid HTTP/1.1");
  if (phase_ == phase::idle) {
    stream_.end_output();
    drop();
  } else if (is_open()) {
    linger();
  }
}

void peer::turn_away(int status, std::string_view why) {
  if (responses_.empty())
    stream_.write_now(fmt::format(
        "HTTP/1.1 {} {}\r\nConnection: close\r\nContent-Type: text/plain\r\n"
        "Content-Length: {}\r\n\r\n{}\n",
        status, http_status_str(static_cast<http_status>(status)), why.size() + 1, why));
  linger();
}

// Closing with input unread resets the connection, and the client would lose our answer.
void peer::linger() {
  upload_ = {};
  write_deadline_ = instant::max();
  enter(phase::lingering);
  cancel_io();
  stream_.end_output();
  abandon_responses();
  discard_input();
}

void peer::discard_input() {
  stream_.socket().async_wait(asio::socket_base::wait_read,
                              [this, alive = shared_from_this()](std::error_code failed) {
                                std::array<char, 64 << 10> unwanted; // NOLINT(*-member-init)
                                if (!failed)
                                  stream_.socket().read_some(asio::buffer(unwanted), failed);
                                if (failed && failed != asio::error::would_block)
                                  return drop();
                                discard_input();
                              });
}

void peer::drop() {
  phase_ = phase::closed;
  tenant_.connection.resize(0);
  tenant_.arriving.resize(0);
  std::error_code ignored;
  stream_.socket().close(ignored);
  shared->dismiss(*this);
  abandon_responses();
}

void peer::abandon_responses() {
  for (const auto& weak : std::exchange(responses_, {}))
    if (auto response = weak.lock())
      response->abandon();
}

void peer::drop_if_idle() {
  if (phase_ == phase::idle && responses_.empty())
    close();
}

void peer::stop_standing() {
  for (const auto& weak : std::vector{responses_})
    if (auto response = weak.lock())
      response->stop_standing();
}

} // namespace graph_os::http
