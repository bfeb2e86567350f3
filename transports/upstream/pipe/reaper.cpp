#include "transports/upstream/pipe/reaper.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <csignal>
#include <mutex>
#include <thread>

#include "config/base/files.hpp"
#include "config/base/log.hpp"
#include "transports/upstream/pipe/family.hpp"
#include "transports/upstream/pipe/pipe.hpp"

namespace graph_os::upstream {
namespace {

/// Never closed: the reaper takes the end of this pipe for the end of the process.
int pipe_to_reaper = -1;

void tell_reaper(pid_t word) {
  static std::once_flag warned;
  if (pipe_to_reaper >= 0 && ::write(pipe_to_reaper, &word, sizeof word) < 0)
    std::call_once(warned, [] {
      log::warning("the reaper process is gone: if graph-os is killed, children may outlive it");
    });
}

/// A positive word adds a child, and a negative one takes it back.
std::vector<family> orphans_at_end_of(int words) {
  std::set<pid_t> leaders;
  for (pid_t word = 0; TEMP_FAILURE_RETRY(::read(words, &word, sizeof word)) == sizeof word;) {
    if (word > 0)
      leaders.insert(word);
    else
      leaders.erase(-word);
  }
  std::vector<family> orphans;
  for (auto leader : leaders)
    orphans.emplace_back(leader).gather();
  return orphans;
}

[[noreturn]] void reap(int words) {
  // Out of reach of what ends graph-os, and holding nothing that a client waits to see closed.
  ::setsid();
  ::prctl(PR_SET_NAME, "fleet-reaper");
  for (int number : {SIGHUP, SIGINT, SIGTERM})
    std::signal(number, SIG_IGN);
  ::dup2(words, STDIN_FILENO);
  ::closefrom(STDIN_FILENO + 1);

  // Their stdin closed when graph-os ended.
  auto orphans = orphans_at_end_of(STDIN_FILENO);
  auto signal_all = [&](int number) {
    std::erase_if(orphans, [number](family& one) { return !one.signal(number); });
  };
  for (int number : {SIGTERM, SIGKILL}) {
    for (auto left = time_to_end; left.count() > 0 && !orphans.empty(); left -= look_again) {
      std::this_thread::sleep_for(look_again);
      signal_all(0);
    }
    signal_all(number);
  }
  ::_exit(0);
}

} // namespace

expected<void> start_reaper() {
  std::array<int, 2> ends{};
  if (pipe_to_reaper >= 0)
    return {};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    return fail("the reaper process cannot be started: {}", system_error().message);
  descriptor reading{ends[0]};
  descriptor writing{ends[1]};
  auto forked = ::fork();
  if (forked < 0)
    return fail("the reaper process cannot be started: {}", system_error().message);
  if (forked == 0)
    reap(reading.get());
  // A reaper that has been stopped must not stop the loop too.
  ::fcntl(writing.get(), F_SETFL, O_NONBLOCK);
  pipe_to_reaper = writing.release();
  return {};
}

void entrust_to_reaper(pid_t leader) {
  tell_reaper(leader);
}

void withdraw_from_reaper(pid_t leader) {
  tell_reaper(-leader);
}

} // namespace graph_os::upstream
