#include "transports/http/server/server.hpp"

#include <sys/resource.h>
#include <asio/bind_executor.hpp>
#include <asio/strand.hpp>
#include <csignal>

#include "config/base/log.hpp"
#include "transports/http/server/peer.hpp"
#include "transports/http/server/protocol.hpp"

namespace graph_os::http {
namespace {

using namespace std::chrono_literals;
using tcp = asio::ip::tcp;

/// Far fewer than there may be strangers, so that none makes way before its request has been read.
constexpr size_t most_newcomers_a_turn = 128;

/// Raises the limit on open files to hold `wanted` connections, and says how many it does hold. A
/// quarter of the descriptors is left for children, files and the database.
size_t room_for_connections(size_t wanted) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 2 * wanted));
  setrlimit(RLIMIT_NOFILE, &files);
  return std::min<size_t>(wanted, files.rlim_cur - files.rlim_cur / 4);
}

/// Accepts connections, on a strand of its own.
class acceptor : public std::enable_shared_from_this<acceptor> {
public:
  acceptor(std::shared_ptr<hub> shared, std::optional<certificate> tls)
      : hub_{std::move(shared)},
        socket_{asio::make_strand(hub_->system.loop())},
        certificate_{std::move(tls)} {}

  expected<uint16_t> listen(const std::string& host, uint16_t port) try {
    auto name = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
    tcp::resolver resolver{hub_->system.loop()};
    tcp::endpoint address = *resolver
                                 .resolve(name == "localhost" ? "127.0.0.1" : name,
                                          std::to_string(port), tcp::resolver::passive)
                                 .begin();
    socket_.open(address.protocol());
    fcntl(socket_.native_handle(), F_SETFD, FD_CLOEXEC);
    socket_.set_option(tcp::acceptor::reuse_address{true});
    socket_.bind(address);
    socket_.listen();
    socket_.non_blocking(true);
    auto bound = socket_.local_endpoint().port();
    in_turn(&acceptor::accept);
    return bound;
  } catch (const std::system_error& cause) {
    return fail("cannot listen on MCP_HOST {} and MCP_PORT {}: {}", host, port,
                cause.code().message());
  }

  void stop() { in_turn(&acceptor::close); }

private:
  void in_turn(void (acceptor::*action)()) {
    asio::post(socket_.get_executor(), [self = shared_from_this(), action] { (*self.*action)(); });
  }

  void close() {
    std::error_code ignored;
    socket_.close(ignored);
  }

  asio::any_io_executor new_executor() {
    auto& loop = hub_->system.loop();
    return hub_->system.threads() > 1 ? asio::any_io_executor{asio::make_strand(loop)}
                                      : asio::any_io_executor{loop.get_executor()};
  }

  void accept() {
    socket_.async_accept(new_executor(),
                         [self = shared_from_this()](auto failed, tcp::socket client) {
                           self->accepted(failed, std::move(client));
                         });
  }

  void accepted(std::error_code failed, tcp::socket client) {
    if (!socket_.is_open())
      return;
    auto now = hub_->system.now();
    if (failed) {
      log::warning("cannot accept a connection: {}", failed.message());
      hub_->system.wake_at(now + 1s,
                           [self = shared_from_this()] { self->in_turn(&acceptor::accept); });
      return;
    }
    fcntl(client.native_handle(), F_SETFD, FD_CLOEXEC);
    if (!certificate_ || now < next_look_)
      return serve(std::move(client));
    // Looking when a client comes needs no polling, and that client gets the new certificate.
    next_look_ = now + 1s;
    hub_->system.run_blocking([self = shared_from_this(), client = std::move(client)] mutable {
      self->refresh_certificate();
      asio::post(self->socket_.get_executor(),
                 [self, client = std::move(client)] mutable { self->serve(std::move(client)); });
    });
  }

  void refresh_certificate() {
    if (auto read = certificate_ ? certificate_->refresh() : expected<void>{}; !read)
      log::error("{}; the last good certificate stays in use", read.error().message);
  }

  /// Also takes those who wait behind `first`. With thousands of busy connections a turn of the
  /// loop is long, and one newcomer a turn would leave the last to wait for minutes.
  void serve(tcp::socket first) {
    seat(std::move(first));
    for (size_t count = 1; count < most_newcomers_a_turn; ++count) {
      std::error_code none;
      tcp::socket next = socket_.accept(new_executor(), none);
      if (none)
        break;
      fcntl(next.native_handle(), F_SETFD, FD_CLOEXEC);
      seat(std::move(next));
    }
    accept();
  }

  void seat(tcp::socket socket) {
    auto client = std::make_shared<peer>(hub_, std::move(socket),
                                         certificate_ ? certificate_->context() : nullptr);
    bool seated = hub_->admit(*client);
    client->run([client, seated, speak = speak_] {
      if (!seated) {
        client->turn_away(503, "too many connections are open; try again shortly");
        return client->drop();
      }
      client->check_deadlines();
      speak(client);
    });
  }

  std::shared_ptr<hub> hub_;
  tcp::acceptor socket_;
  std::optional<certificate> certificate_;
  instant next_look_;
  std::function<void(const std::shared_ptr<peer>&)> speak_ = make_protocol();
};

class running_server final : public server {
public:
  running_server(runtime& system, const server_limits& limits, std::optional<certificate> tls,
                 std::shared_ptr<request_handler> handler)
      : handler_{std::move(handler)},
        hub_{std::make_shared<hub>(system, limits, handler_)},
        acceptor_{std::make_shared<acceptor>(hub_, std::move(tls))} {}

  ~running_server() override {
    hub_->stopped = true;
    acceptor_->stop();
    hub_->visit(&peer::drop);
  }

  expected<void> listen(const server_options& options) {
    return acceptor_->listen(options.host, options.port).transform([&](auto bound) {
      port_ = bound;
    });
  }

  uint16_t port() const override { return port_; }

  void drain(duration grace, answer<void> drained) override {
    hub_->draining = true;
    acceptor_->stop();
    hub_->visit(&peer::drop_if_idle);
    hub_->await_quiet(grace, std::move(drained));
  }

  void end_standing_streams() override { hub_->visit(&peer::stop_standing); }

private:
  std::shared_ptr<request_handler> handler_;
  std::shared_ptr<hub> hub_;
  std::shared_ptr<acceptor> acceptor_;
  uint16_t port_ = 0;
};

} // namespace

expected<std::unique_ptr<server>> start_server(runtime& system, const server_options& options,
                                               std::shared_ptr<request_handler> handler) {
  std::optional<certificate> tls;
  if (!options.certificate.empty()) {
    if (auto read = tls.emplace(options.certificate, options.key).refresh(); !read)
      return fail(read.error());
    // OpenSSL writes to the socket without MSG_NOSIGNAL.
    std::signal(SIGPIPE, SIG_IGN);
  }
  auto limits = options.limits;
  limits.connections = room_for_connections(limits.connections);
  auto started =
      std::make_unique<running_server>(system, limits, std::move(tls), std::move(handler));
  if (auto listening = started->listen(options); !listening)
    return fail(listening.error());
  return started;
}

} // namespace graph_os::http
