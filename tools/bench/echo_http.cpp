#include "tools/bench/echo_http.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <unistd.h>
#include <array>
#include <cstdlib>
#include <span>
#include <unordered_map>

#include "config/base/files.hpp"

namespace graph_os::bench {
namespace {

/// Empty while `request` is not whole.
std::string http_response(const std::string& request, std::string (*answer)(std::string_view)) {
  constexpr std::string_view length_header = "Content-Length: ";
  auto end_of_head = request.find("\r\n\r\n");
  if (end_of_head == std::string::npos)
    return "";
  if (!request.starts_with("POST "))
    return "HTTP/1.1 405 Method Not Allowed\r\nContent-Length: 0\r\n\r\n";
  auto body = std::string_view{request}.substr(end_of_head + 4);
  const auto* length = &request[request.find(length_header) + length_header.size()];
  if (body.size() < std::strtoul(length, nullptr, 10))
    return "";
  auto text = answer(body);
  return fmt::format("HTTP/1.1 {}\r\nContent-Type: application/json\r\n{}{}\r\n\r\n{}",
                     text.empty() ? "202 Accepted" : "200 OK", length_header, text.size(), text);
}

} // namespace

int serve_http(uint16_t port, std::string (*answer)(std::string_view)) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in place{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (bind(listener, reinterpret_cast<const sockaddr*>(&place), sizeof place) != 0 ||
      listen(listener, SOMAXCONN) != 0)
    return 1;
  const int poller = epoll_create1(0);
  auto watch = [poller](int socket) {
    epoll_event wanted{EPOLLIN, {.fd = socket}};
    epoll_ctl(poller, EPOLL_CTL_ADD, socket, &wanted);
  };
  watch(listener);
  std::unordered_map<int, std::string> requests;
  std::array<epoll_event, 128> ready{};
  std::array<char, 1 << 16> buffer{};
  for (;;) {
    const int count = epoll_wait(poller, ready.data(), ready.size(), -1);
    for (const auto& event : std::span{ready}.first(std::max(count, 0))) {
      const int socket = event.data.fd;
      if (socket == listener) {
        watch(accept(listener, nullptr, nullptr));
      } else if (auto size = read(socket, buffer.data(), buffer.size()); size <= 0) {
        requests.erase(socket);
        close(socket);
      } else if (auto response =
                     http_response(requests[socket].append(buffer.data(), size), answer);
                 !response.empty() && write_all(socket, response)) {
        requests[socket].clear();
      }
    }
  }
}

} // namespace graph_os::bench
