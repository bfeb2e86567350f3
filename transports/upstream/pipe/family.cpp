#include "transports/upstream/pipe/family.hpp"

#include <unistd.h>
#include <csignal>

#include "config/base/files.hpp"
#include "config/base/text.hpp"

namespace graph_os::upstream {
namespace {

constexpr size_t most_descendants = 4096;

void add_children(pid_t parent, std::vector<pid_t>& found) {
  namespace fs = std::filesystem;
  std::error_code gone;
  for (fs::directory_iterator thread{fmt::format("/proc/{}/task", parent), gone};
       thread != fs::directory_iterator{}; thread.increment(gone)) {
    auto children = read_file(thread->path() / "children").value_or("");
    for (auto child : split(children, " \n"))
      found.push_back(std::stoi(std::string{child}));
  }
}

} // namespace

void family::gather() {
  std::vector<pid_t> found{leader_};
  for (size_t next = 0; next < found.size() && next < most_descendants; ++next) {
    if (auto group = ::getpgid(found[next]); group > 1 && group != ::getpgrp())
      groups_.insert(group);
    add_children(found[next], found);
  }
}

// A group is forgotten as soon as it is empty, because its number may then be given to a stranger.
bool family::signal(int number) {
  std::erase_if(groups_, [number](pid_t group) { return ::kill(-group, number) != 0; });
  return !groups_.empty();
}

} // namespace graph_os::upstream
