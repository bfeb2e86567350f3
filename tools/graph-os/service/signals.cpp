#include "tools/graph-os/service/signals.hpp"

#include <asio/io_context.hpp>
#include <asio/signal_set.hpp>
#include <atomic>
#include <csignal>

namespace graph_os {

struct stop_signal::state : std::enable_shared_from_this<state> {
  state(runtime& system, std::function<void()> hangup)
      : signals{system.loop(), SIGTERM, SIGINT, SIGHUP}, on_hangup{std::move(hangup)} {}

  void listen() {
    signals.async_wait([self = shared_from_this()](std::error_code cancelled, int number) {
      if (cancelled)
        return;
      number == SIGHUP ? self->on_hangup() : self->raise();
      self->listen();
    });
  }

  void raise() {
    raised = true;
    raised.notify_all();
  }

  asio::signal_set signals;
  std::function<void()> on_hangup;
  std::atomic<bool> raised = false;
};

stop_signal::stop_signal(runtime& system, std::function<void()> on_hangup)
    : state_{std::make_shared<state>(system, std::move(on_hangup))} {
  state_->listen();
}

void stop_signal::raise() const {
  state_->raise();
}

void stop_signal::wait() const {
  state_->raised.wait(false);
}

} // namespace graph_os
