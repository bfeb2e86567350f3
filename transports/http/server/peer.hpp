#pragma once

#include <asio/dispatch.hpp>
#include <asio/io_context.hpp>
#include <optional>

#include "transports/http/server/byte_stream.hpp"
#include "transports/http/server/header_block.hpp"
#include "transports/http/server/hub.hpp"

namespace graph_os::http {

/// A response that has not been written to its end.
class open_response {
public:
  virtual ~open_response() = default;

  /// The connection is gone.
  virtual void abandon() = 0;

  /// Does what is due, and says when to be called next.
  virtual instant wake(instant now) = 0;

  /// Ends a stream that has no end of its own.
  virtual void stop_standing() = 0;
};

/// A request's headers, and its body as far as that was let in.
struct upload {
  header_block headers;
  std::string bytes;
  body_fault fault = body_fault::none;
  allowance::share room;

  /// What the request holds beside `room`.
  size_t other_bytes = 0;
};

/// The principal who last used a connection, and what the connection draws in its name.
struct tenant {
  std::string principal;
  allowance::share connection;
  allowance::share arriving;

  /// Empty, for each request to take `another` of.
  allowance::share in_progress;
  allowance::share backlog;
};

/// One client connection: its socket, its deadlines and the request that is arriving. But for
/// `run`, `due` and `seat`, its members are used in its own turn.
class peer : public std::enable_shared_from_this<peer> {
public:
  peer(std::shared_ptr<hub> owner, asio::ip::tcp::socket socket, tls_context tls);
  ~peer();

  /// The connection whose bytes this thread is parsing. The parser's hooks get no other context.
  static thread_local peer* parsing;

  const std::shared_ptr<hub> shared;

  /// Guarded by the hub.
  hub::seat seat;
  std::atomic<instant> due = instant::max();

  /// Runs `action` in this connection's turn; with one loop thread, that is at once.
  template <class F>
  void run(F action) {
    if (alone_ && loop_.running_in_this_thread())
      action();
    else
      asio::dispatch(executor_, std::move(action));
  }

  const asio::any_io_executor& executor() const { return executor_; }
  bool is_open() const { return phase_ != phase::lingering && phase_ != phase::closed; }

  /// Whether a body was left unread, so that no other request can follow.
  bool is_cut_short() const { return phase_ == phase::cut_short; }

  template <class Handler>
  void read_some(asio::mutable_buffer into, Handler done) {
    // What follows is the rest of a body, which must never be taken for a request.
    if (is_cut_short())
      return;
    stream_.read_some(into, [this, done = std::move(done)](auto failed, size_t count) mutable {
      in_parser_ = !failed;
      done(after_read(failed, count), count);
      in_parser_ = false;
      after_parse();
    });
  }

  template <class Handler>
  void write_some(const byte_stream::buffers& from, Handler done) {
    before_write();
    stream_.write_some(from, [this, done = std::move(done)](auto failed, size_t count) mutable {
      done(after_write(failed), count);
    });
  }

  void cancel_io();

  /// Makes this connection `principal`'s. Null when that one holds its share of them.
  const tenant* let_to(const std::string& principal);

  /// What the parser finds. False from the first is a parse error; from those of the body it means
  /// that the request is to be answered without it. `size` is unset when the body comes in chunks.
  bool begin_request();
  bool begin_body(std::optional<size_t> size);
  bool add_to_body(std::string_view bytes);
  upload end_request();

  /// Null after the head, so that trailers do not pass for headers.
  header_block* arriving_headers() { return phase_ == phase::head ? &upload_.headers : nullptr; }

  /// Responses are written in the order of their requests.
  void add_response(std::weak_ptr<open_response> response);
  void response_written();

  void check_by(instant time);
  void check_deadlines();

  /// Closes when RESTinio is done with the connection, which may be for a malformed request.
  void close();

  /// Sends `status`, if nothing else is being sent, and closes.
  void turn_away(int status, std::string_view why);

  /// Closes at once.
  void drop();
  void drop_if_idle();
  void stop_standing();

private:
  enum class phase : uint8_t { idle, head, body, cut_short, lingering, closed };

  std::error_code after_read(std::error_code failed, size_t count);
  void after_parse();
  size_t request_bytes() const;
  void before_write();
  std::error_code after_write(std::error_code failed);
  bool make_room(size_t bytes);
  void enter(phase next);
  instant read_deadline() const;
  void abandon_responses();
  void linger();
  void discard_input();

  byte_stream stream_;
  asio::any_io_executor executor_;
  asio::io_context::executor_type loop_;
  bool alone_;
  phase phase_ = phase::idle;
  instant since_;
  instant write_deadline_ = instant::max();
  bool used_ = false;
  bool in_parser_ = false;
  size_t head_bytes_ = 0;

  /// What has been read since the last request ended, but for the later parts of a body.
  size_t read_bytes_ = 0;
  upload upload_;
  tenant tenant_;
  std::vector<std::weak_ptr<open_response>> responses_;
};

} // namespace graph_os::http
