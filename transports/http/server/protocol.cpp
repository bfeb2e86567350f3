#include "transports/http/server/protocol.hpp"

#include "transports/http/server/restinio_exchange.hpp"

// What is particular to RESTinio 0.6 is in this file. Its own server class would stop accepting
// for good after one failed accept, and shows a request only when the whole body is in memory, so
// its connections are made here, with hooks in their parser.
namespace graph_os::http {
namespace {

/// A `peer` as the socket that RESTinio expects.
class peer_socket {
public:
  using executor_type = asio::any_io_executor;

  explicit peer_socket(std::shared_ptr<peer> of) : peer_{std::move(of)} {}

  executor_type get_executor() const { return peer_->executor(); }
  bool is_open() const { return peer_->is_open(); }
  void cancel(std::error_code&) { peer_->cancel_io(); }
  void shutdown(asio::socket_base::shutdown_type, std::error_code&) {}
  void close() { peer_->close(); }

  template <class Handler>
  void async_read_some(asio::mutable_buffer into, Handler done) {
    peer_->read_some(into, std::move(done));
  }

  /// `done` is taken by reference, because Asio computes `from` from it in the same call.
  template <class Buffers, class Handler>
  void async_write_some(const Buffers& from, Handler&& done) {
    byte_stream::buffers some;
    auto first = asio::buffer_sequence_begin(from);
    auto count = std::min<size_t>(asio::buffer_sequence_end(from) - first, some.size());
    std::copy_n(first, count, some.begin());
    peer_->write_some(some, std::forward<Handler>(done));
  }

private:
  std::shared_ptr<peer> peer_;
};

// RESTinio finds these two by argument-dependent lookup.
template <class Connection, class Start, class Failed>
void prepare_connection_and_start_read(peer_socket&, Connection&, Start start, Failed) {
  start();
}

[[maybe_unused]] restinio::impl::tls_socket_t* make_tls_socket_pointer_for_state_listener(
    peer_socket&) noexcept {
  return nullptr;
}

// The socket's executor is a strand already where one is needed, and the hub keeps the deadlines.
using traits =
    restinio::traits_t<restinio::null_timer_manager_t, restinio::null_logger_t,
                       restinio::default_request_handler_t, restinio::noop_strand_t, peer_socket>;

/// Has RESTinio hand the request on once the bytes at hand are parsed, as the body that they are.
int skip_body(http_parser* parser) {
  restinio::impl::restinio_message_complete_cb<traits::http_methods_mapper_t>(parser);
  http_parser_pause(parser, 0);
  return 0;
}

int on_header_name(http_parser*, const char* bytes, size_t count) noexcept try {
  auto* headers = peer::parsing->arriving_headers();
  return !headers || headers->add_to_name({bytes, count}) ? 0 : -1;
} catch (const std::bad_alloc&) {
  return -1;
}

int on_header_value(http_parser*, const char* bytes, size_t count) noexcept try {
  if (auto* headers = peer::parsing->arriving_headers())
    headers->add_to_value({bytes, count});
  return 0;
} catch (const std::bad_alloc&) {
  return -1;
}

int on_head(http_parser* parser) noexcept try {
  // No upgrade is offered, and Java's client asks for h2c on ordinary requests.
  parser->upgrade = 0;
  std::optional<size_t> body_bytes;
  if ((parser->flags & F_CHUNKED) == 0)
    body_bytes = parser->content_length == ULLONG_MAX ? 0 : parser->content_length;
  return peer::parsing->begin_body(body_bytes) ? 0 : skip_body(parser);
} catch (const std::bad_alloc&) {
  return -1;
}

int on_body(http_parser* parser, const char* bytes, size_t count) noexcept try {
  return peer::parsing->add_to_body({bytes, count}) ? 0 : skip_body(parser);
} catch (const std::bad_alloc&) {
  return -1;
}

http_parser_settings parser_hooks() {
  auto hooks = restinio::impl::create_parser_settings<traits::http_methods_mapper_t>();
  hooks.on_message_begin = [](http_parser*) { return peer::parsing->begin_request() ? 0 : -1; };
  hooks.on_header_field = on_header_name;
  hooks.on_header_value = on_header_value;
  hooks.on_headers_complete = on_head;
  hooks.on_body = on_body;
  hooks.on_chunk_header = nullptr;
  return hooks;
}

restinio::request_handling_status_t on_request(restinio::request_handle_t arrived) {
  auto from = peer::parsing->shared_from_this();
  auto handler = from->shared->handler.lock();
  auto request = std::make_shared<restinio_exchange>(from, std::move(arrived));
  from->add_response(request);
  if (handler && from->is_open())
    handler->handle(request);
  return restinio::request_accepted();
}

} // namespace

std::function<void(const std::shared_ptr<peer>&)> make_protocol() {
  restinio::server_settings_t<traits> options;
  // With fewer than two requests at a time, RESTinio would not notice that a client has left.
  options.max_pipelined_requests(2).buffer_size(8 << 10).request_handler(on_request);
  auto settings = std::make_shared<restinio::impl::connection_settings_t<traits>>(
      options, parser_hooks(), std::make_shared<traits::timer_manager_t>());
  return [settings](const std::shared_ptr<peer>& client) {
    using connection = restinio::impl::connection_t<traits>;
    restinio::connection_count_limits::noop_connection_count_limiter_t* no_limiter = nullptr;
    std::make_shared<connection>(0, peer_socket{client}, settings, restinio::endpoint_t{},
                                 connection::lifetime_monitor_t{no_limiter})
        ->init();
  };
}

} // namespace graph_os::http
