#include "actors/runtime/runtime.hpp"

#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/send.hpp>
#include <map>
#include <utility>

#include "actors/runtime/scheduler.hpp"
#include "actors/runtime/workers.hpp"
#include "config/base/log.hpp"

namespace graph_os {

struct runtime::parts {
  explicit parts(size_t count) : thread_count{count}, loop{static_cast<int>(count)} {
    config.module_factories.emplace_back([this](caf::actor_system& owner) {
      return new loop_scheduler{owner, loop, std::max<size_t>(thread_count, 1)};
    });
    system.emplace(config);
    system->await_actors_before_shutdown(false);
  }

  void run_loop() {
    while (!loop.stopped()) {
      try {
        loop.run();
      } catch (const std::exception& cause) {
        log::error("an event handler failed: {}", cause.what());
      }
    }
  }

  /// Needs `mutex`.
  void arm() {
    if (thread_count == 0 || alarms.empty())
      return;
    timer.expires_at(alarms.begin()->first.first);
    timer.async_wait([this](std::error_code cancelled) {
      if (!cancelled)
        ring(std::chrono::steady_clock::now());
    });
  }

  void ring(instant now) {
    for (;;) {
      std::unique_lock lock{mutex};
      if (alarms.empty() || alarms.begin()->first.first > now)
        return arm();
      auto due = alarms.extract(alarms.begin());
      lock.unlock();
      due.mapped()();
    }
  }

  size_t stop_actors(std::string_view kind, caf::exit_reason reason) {
    std::vector<caf::actor_addr> chosen;
    {
      std::lock_guard lock{mutex};
      for (const auto& [address, its_kind] : members)
        if (kind.empty() || kind == its_kind)
          chosen.push_back(address);
    }
    for (const auto& address : chosen)
      caf::anon_send_exit(address, reason);
    return chosen.size();
  }

  size_t thread_count;
  std::mutex mutex;
  std::map<alarm, callback<>> alarms;
  uint64_t alarms_set = 0;
  std::map<caf::actor_addr, std::string_view> members;
  caf::actor_system_config config;
  asio::io_context loop;
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{loop.get_executor()};
  asio::steady_timer timer{loop};
  std::optional<caf::actor_system> system;
  workers blocking{32};
  std::vector<std::thread> threads;
  const instant start = std::chrono::steady_clock::now();
  const timestamp wall_start = std::chrono::system_clock::now();
  instant frozen = start;
};

runtime::runtime(size_t threads) : parts_{std::make_unique<parts>(threads)} {
  while (parts_->threads.size() < threads)
    parts_->threads.emplace_back([this] { parts_->run_loop(); });
}

runtime::~runtime() {
  parts_->blocking.stop();
  parts_->loop.stop();
  for (auto& thread : parts_->threads)
    thread.join();
  while (parts_->stop_actors("", caf::exit_reason::user_shutdown) > 0)
    settle();
  auto unrung = std::exchange(parts_->alarms, {});
  unrung.clear();
  parts_->system.reset();
}

asio::io_context& runtime::loop() {
  return parts_->loop;
}

size_t runtime::threads() const {
  return parts_->thread_count;
}

instant runtime::now() const {
  return threads() == 0 ? parts_->frozen : std::chrono::steady_clock::now();
}

timestamp runtime::wall_time() const {
  return threads() == 0 ? parts_->wall_start + (parts_->frozen - parts_->start)
                        : std::chrono::system_clock::now();
}

void runtime::run_blocking(callback<> work) {
  if (threads() == 0)
    asio::post(parts_->loop, std::move(work));
  else
    parts_->blocking.run(std::move(work));
}

runtime::alarm runtime::wake_at(instant time, callback<> action) {
  std::lock_guard lock{parts_->mutex};
  auto entry = parts_->alarms.emplace(alarm{time, ++parts_->alarms_set}, std::move(action)).first;
  if (entry == parts_->alarms.begin())
    parts_->arm();
  return entry->first;
}

void runtime::cancel(alarm wake_up) {
  std::unique_lock lock{parts_->mutex};
  auto cancelled = parts_->alarms.extract(wake_up);
  lock.unlock();
}

size_t runtime::kill(std::string_view kind) {
  return parts_->stop_actors(kind, caf::exit_reason::kill);
}

void runtime::settle() {
  parts_->loop.restart();
  parts_->loop.poll();
}

void runtime::advance(duration time) {
  auto end = parts_->frozen + time;
  for (settle(); !parts_->alarms.empty() && parts_->alarms.begin()->first.first <= end; settle()) {
    parts_->frozen = std::max(parts_->frozen, parts_->alarms.begin()->first.first);
    parts_->ring(parts_->frozen);
  }
  parts_->frozen = end;
}

caf::actor_system& runtime::system() {
  return *parts_->system;
}

void runtime::enrol(std::string_view kind, const caf::actor& member) {
  {
    std::lock_guard lock{parts_->mutex};
    parts_->members.emplace(member.address(), kind);
  }
  member->attach_functor([this, address = member.address()] {
    std::lock_guard lock{parts_->mutex};
    parts_->members.erase(address);
  });
}

} // namespace graph_os
