#include "transports/http/server/byte_stream.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <asio/post.hpp>

namespace graph_os::http {
namespace {

constexpr size_t tls_record_bytes = 16 << 10;

} // namespace

byte_stream::byte_stream(asio::ip::tcp::socket socket, tls_context tls)
    : socket_{std::move(socket)}, context_{std::move(tls)}, tls_{nullptr, SSL_free} {
  std::error_code ignored;
  socket_.non_blocking(true, ignored);
  socket_.set_option(asio::ip::tcp::no_delay{true}, ignored);
  if (!context_)
    return;
  tls_.reset(SSL_new(context_.get()));
  if (!tls_)
    throw std::bad_alloc{};
  SSL_set_fd(tls_.get(), socket_.native_handle());
  SSL_set_accept_state(tls_.get());
}

// The handshake happens within the first read.
template <class Operation>
void byte_stream::run_tls(Operation operation, handler done) {
  size_t count = 0;
  ERR_clear_error();
  // The number of a closed descriptor may be someone else's by now.
  int state = socket_.is_open() ? SSL_get_error(tls_.get(), operation(count)) : SSL_ERROR_SYSCALL;
  if (state != SSL_ERROR_WANT_READ && state != SSL_ERROR_WANT_WRITE)
    return asio::post(socket_.get_executor(), [done = std::move(done), state, count] mutable {
      done(state == SSL_ERROR_NONE ? std::error_code{} : asio::error::eof, count);
    });
  socket_.async_wait(
      state == SSL_ERROR_WANT_READ ? asio::socket_base::wait_read : asio::socket_base::wait_write,
      [this, operation = std::move(operation),
       done = std::move(done)](std::error_code failed) mutable {
        if (failed)
          return done(failed, 0);
        run_tls(std::move(operation), std::move(done));
      });
}

void byte_stream::read_some(asio::mutable_buffer into, handler done) {
  if (!tls_)
    return socket_.async_read_some(into, std::move(done));
  auto read = [this, into](size_t& count) {
    return SSL_read_ex(tls_.get(), into.data(), into.size(), &count);
  };
  run_tls(read, std::move(done));
}

void byte_stream::write_some(const buffers& from, handler done) {
  if (!tls_)
    return socket_.async_write_some(from, std::move(done));
  // Head and body are joined, so that a response is one record and one write.
  std::string record(std::min(asio::buffer_size(from), tls_record_bytes), '\0');
  asio::buffer_copy(asio::buffer(record), from);
  auto write = [this, record = std::move(record)](size_t& count) {
    return SSL_write_ex(tls_.get(), record.data(), record.size(), &count);
  };
  run_tls(std::move(write), std::move(done));
}

bool byte_stream::write_now(std::string_view text) {
  size_t count = 0;
  std::error_code ignored;
  if (!tls_)
    count = socket_.write_some(asio::buffer(text), ignored);
  else if (SSL_is_init_finished(tls_.get()) == 1)
    SSL_write_ex(tls_.get(), text.data(), text.size(), &count);
  return count == text.size();
}

void byte_stream::end_output() {
  if (tls_ && SSL_is_init_finished(tls_.get()) == 1)
    SSL_shutdown(tls_.get());
  std::error_code ignored;
  socket_.shutdown(asio::socket_base::shutdown_send, ignored);
}

} // namespace graph_os::http
