#include "transports/upstream/http/sockets.hpp"

#include <sys/socket.h>
#include <unistd.h>
#include <asio/posix/basic_descriptor.hpp>
#include <asio/posix/basic_stream_descriptor.hpp>

namespace graph_os::upstream::http {

struct socket_watcher::watch {
  explicit watch(const strand& where) : descriptor{where} {}

  asio::posix::basic_stream_descriptor<strand> descriptor;

  /// False for the resolver's sockets, which libcurl closes without telling us.
  bool connection = false;

  /// Sets of CURL_POLL_IN and CURL_POLL_OUT.
  int wanted = 0;
  int armed = 0;
};

int socket_watcher::open(const curl_sockaddr& address) {
  int socket = ::socket(address.family, address.socktype | SOCK_CLOEXEC, address.protocol);
  if (socket >= 0)
    (watches_[socket] = std::make_shared<watch>(strand_))->connection = true;
  return socket;
}

void socket_watcher::close(int socket) {
  forget(socket);
  ::close(socket);
}

void socket_watcher::forget(int socket) {
  if (auto entry = watches_.extract(socket); entry && entry.mapped()->descriptor.is_open())
    entry.mapped()->descriptor.release();
}

void socket_watcher::want(int socket, int what) {
  auto& watched = watches_[socket];
  if (!watched)
    watched = std::make_shared<watch>(strand_);
  watched->wanted = what == CURL_POLL_REMOVE ? 0 : what;
  if (what == CURL_POLL_REMOVE && !watched->connection)
    return forget(socket);
  // Should the reactor refuse the socket, the transfer ends by its deadline.
  if (std::error_code refused; !watched->descriptor.is_open())
    watched->descriptor.assign(socket, refused);
  arm(watched, CURL_POLL_IN);
  arm(watched, CURL_POLL_OUT);
}

void socket_watcher::arm(const std::shared_ptr<watch>& watched, int direction) {
  if ((watched->wanted & ~watched->armed & direction) == 0 || !watched->descriptor.is_open())
    return;
  watched->armed |= direction;
  bool reading = direction == CURL_POLL_IN;
  watched->descriptor.async_wait(
      reading ? asio::posix::descriptor_base::wait_read : asio::posix::descriptor_base::wait_write,
      [this, watched, direction, reading](std::error_code) {
        watched->armed &= ~direction;
        if (watched->descriptor.is_open() && (watched->wanted & direction) != 0)
          ready_(watched->descriptor.native_handle(), reading ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
        arm(watched, direction);
      });
}

} // namespace graph_os::upstream::http
