#include "transports/upstream/pipe/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <csignal>
#include <cstring>

#include "config/base/text.hpp"
#include "transports/upstream/pipe/reaper.hpp"

namespace graph_os::upstream {
namespace {

using path = std::filesystem::path;

/// Looks in the child's PATH, not in ours.
expected<path> find_program(const config::launch& child) {
  std::error_code ignored;
  auto runnable = [&](const path& file) {
    return std::filesystem::absolute(child.cwd / file, ignored);
  };
  bool has_space = child.command.contains(' ');
  if (child.command.contains('/')) {
    if (has_space && !std::filesystem::exists(runnable(child.command), ignored))
      return fail(R"(its command was not found; put its arguments in "args")");
    return runnable(child.command);
  }
  auto folders = child.env.find("PATH");
  for (auto folder : split(folders == child.env.end() ? "/usr/local/bin:/usr/bin:/bin"
                                                      : std::string_view{folders->second},
                           ":"))
    if (auto file = runnable(path{folder} / child.command);
        std::filesystem::is_regular_file(file, ignored) && ::access(file.c_str(), X_OK) == 0)
      return file;
  if (has_space)
    return fail(R"(its command was not found on the PATH; put its arguments in "args")");
  return fail("its command \"{}\" was not found on the PATH", child.command);
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// Returns the pid, or -1 with `errno` set.
pid_t spawn_with(const path& program, const config::launch& child,
                 const std::array<descriptor, 3>& streams) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_adddup2(&actions, streams.at(stream).get(), stream);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  if (!child.cwd.empty())
    ::posix_spawn_file_actions_addchdir_np(&actions, child.cwd.c_str());

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  auto arguments = child.args;
  arguments.insert(arguments.begin(), child.command);
  std::vector<std::string> variables;
  variables.reserve(child.env.size());
  for (const auto& [name, value] : child.env)
    variables.push_back(fmt::format("{}={}", name, value));
  pid_t pid = 0;
  int failure = ::posix_spawn(&pid, program.c_str(), &actions, &attributes,
                              pointers_to(arguments).data(), pointers_to(variables).data());
  ::posix_spawn_file_actions_destroy(&actions);
  ::posix_spawnattr_destroy(&attributes);
  errno = failure;
  return failure == 0 ? pid : -1;
}

bool make_pipe(descriptor& reading, descriptor& writing) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    return false;
  reading = descriptor{ends[0]};
  writing = descriptor{ends[1]};
  return true;
}

} // namespace

expected<process> start_process(const config::launch& child) {
  std::error_code ignored;
  if (!child.cwd.empty() && !std::filesystem::is_directory(child.cwd, ignored))
    return fail(R"(its "cwd" is not a folder)");
  auto program = find_program(child);
  if (!program)
    return fail(program.error());

  process started;
  std::array<descriptor, 3> streams;
  if (!make_pipe(streams[0], started.input) || !make_pipe(started.output, streams[1]) ||
      !make_pipe(started.errors, streams[2]))
    return fail("its pipes cannot be made: {}", system_error().message);
  for (const auto* ours : {&started.input, &started.output, &started.errors})
    ::fcntl(ours->get(), F_SETFL, O_NONBLOCK);

  started.pid = spawn_with(*program, child, streams);
  if (started.pid < 0) {
    auto cause = errno == ENOENT ? "was not found" : "cannot be run: " + system_error().message;
    return fail("its command \"{}\" {}", program->filename().string(), cause);
  }
  entrust_to_reaper(started.pid);
  started.exit = descriptor{static_cast<int>(::syscall(SYS_pidfd_open, started.pid, 0))};
  if (started.exit)
    return started;
  auto cause = system_error();
  ::kill(-started.pid, SIGKILL);
  ::waitpid(started.pid, nullptr, 0);
  withdraw_from_reaper(started.pid);
  return fail("it cannot be watched (that needs Linux 5.3): {}", cause.message);
}

std::string collect(pid_t pid) {
  int status = 0;
  if (::waitpid(pid, &status, WNOHANG) != pid)
    return "it exited";
  if (!WIFSIGNALED(status))
    return fmt::format("it exited with status {}", WEXITSTATUS(status));
  const char* name = ::sigabbrev_np(WTERMSIG(status));
  return name ? fmt::format("it was killed by SIG{}", name)
              : fmt::format("it was killed by signal {}", WTERMSIG(status));
}

} // namespace graph_os::upstream
