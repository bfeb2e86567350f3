#include "tools/graph-os/login/redirect.hpp"

#include <fcntl.h>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/read_until.hpp>
#include <asio/write.hpp>
#include <list>
#include <optional>

#include "config/base/text.hpp"
#include "transports/fetch/easy.hpp"

namespace graph_os::login {
namespace {

/// Cookies of other programs on this host come along.
constexpr size_t longest_request = 256 << 10;
constexpr size_t most_visitors = 64;

std::string form_decode(std::string_view encoded) {
  std::string text{encoded};
  std::ranges::replace(text, '+', ' ');
  return percent_decode(text);
}

config::string_map query_of(std::string_view request, std::string_view path) {
  auto start = fmt::format("GET {}?", path);
  config::string_map query;
  if (!request.starts_with(start))
    return query;
  request.remove_prefix(start.size());
  for (auto field : split(request.substr(0, request.find(' ')), "&"))
    if (auto equals = field.find('='); equals != std::string_view::npos)
      query.emplace(form_decode(field.substr(0, equals)), form_decode(field.substr(equals + 1)));
  return query;
}

std::string page(std::string_view status, std::string_view text) {
  return fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\n"
      "Cache-Control: no-store\r\nConnection: close\r\n\r\n{}",
      status, text.size(), text);
}

} // namespace

/// Serves several connections at once, because browsers open spare ones and send nothing.
struct redirect_listener::server {
  struct visitor {
    asio::ip::tcp::socket socket;
    std::string request;
  };

  void accept() {
    acceptor.async_accept([this](std::error_code failed, asio::ip::tcp::socket socket) {
      if (failed)
        return;
      if (visitors.size() == most_visitors) {
        visitors.front()->socket.close(failed);
        visitors.pop_front();
      }
      serve(visitors.emplace_back(std::make_shared<visitor>(visitor{std::move(socket)})));
      accept();
    });
  }

  void serve(const std::shared_ptr<visitor>& from) {
    auto respond = [this, from](std::error_code failed, size_t) {
      auto query = query_of(from->request, path);
      bool wanted = !failed && awaited(query);
      auto text = wanted ? page("200 OK", "Close this tab, and see the terminal for the outcome.\n")
                         : page("400 Bad Request", "This is not the login that graph-os awaits.\n");
      asio::write(from->socket, asio::buffer(text), failed);
      from->socket.close(failed);
      if (wanted) {
        answer = std::move(query);
        loop.stop();
      }
    };
    asio::async_read_until(from->socket, asio::dynamic_buffer(from->request, longest_request),
                           "\r\n\r\n", std::move(respond));
  }

  asio::io_context loop;
  asio::ip::tcp::acceptor acceptor{loop};
  std::list<std::shared_ptr<visitor>> visitors;
  std::string path;
  std::function<bool(const config::string_map&)> awaited;
  std::optional<config::string_map> answer;
};

expected<redirect_listener> redirect_listener::open(uint16_t port) try {
  redirect_listener made;
  made.server_ = std::make_shared<server>();
  auto& acceptor = made.server_->acceptor;
  acceptor = {made.server_->loop, {asio::ip::address_v4::loopback(), port}};
  // The browser that we start would otherwise hold the port for as long as it runs.
  fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
  return made;
} catch (const std::system_error& cause) {
  return fail("cannot listen on port {} of 127.0.0.1: {}", port, cause.code().message());
}

std::string redirect_listener::uri() const {
  return fmt::format("http://127.0.0.1:{}/callback", server_->acceptor.local_endpoint().port());
}

expected<config::string_map> redirect_listener::wait(
    std::string_view at, const std::function<bool(const config::string_map&)>& awaited,
    duration patience) {
  server_->path = at.substr(uri().rfind('/'));
  server_->awaited = awaited;
  server_->accept();
  server_->loop.run_for(patience);
  if (!server_->answer)
    return fail("the browser did not come back in time");
  return *server_->answer;
}

} // namespace graph_os::login
