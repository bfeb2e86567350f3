#pragma once

#include <array>
#include <asio/ip/tcp.hpp>

#include "actors/runtime/callback.hpp"
#include "transports/http/server/certificate.hpp"

struct ssl_st;

namespace graph_os::http {

/// A socket, plain or with TLS, so that RESTinio is compiled once for both. OpenSSL works on the
/// descriptor itself, because Asio's TLS stream holds 68 KB of buffers for each idle connection.
///
/// Members and their handlers run on the socket's executor. A handler keeps the stream alive.
class byte_stream {
public:
  using buffers = std::array<asio::const_buffer, 6>;
  using handler = callback<std::error_code, size_t>;

  /// `tls` is null for plain TCP.
  byte_stream(asio::ip::tcp::socket socket, tls_context tls);

  asio::ip::tcp::socket& socket() { return socket_; }

  void read_some(asio::mutable_buffer into, handler done);
  void write_some(const buffers& from, handler done);

  /// Whether all of a short text went out without waiting.
  bool write_now(std::string_view text);

  /// Tells the peer that nothing more will come.
  void end_output();

private:
  template <class Operation>
  void run_tls(Operation operation, handler done);

  asio::ip::tcp::socket socket_;
  tls_context context_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
};

} // namespace graph_os::http
