#include "actors/fleet/file_watch.hpp"

#include <sys/inotify.h>
#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "config/base/files.hpp"

namespace graph_os::fleet {
namespace {

namespace fs = std::filesystem;

/// Each link on the way to `file`, and where the way ends: the file, or the first missing part.
std::vector<fs::path> turning_points(const fs::path& file) {
  constexpr size_t most_links = 40;
  std::error_code failure;
  auto whole = fs::absolute(file, failure);
  std::deque<fs::path> ahead{whole.begin(), whole.end()};
  std::vector<fs::path> points;
  for (fs::path here; !ahead.empty() && points.size() < most_links;) {
    auto next = (here / ahead.front()).lexically_normal();
    ahead.pop_front();
    if (auto target = fs::read_symlink(next, failure); !failure) {
      points.push_back(next);
      ahead.insert(ahead.begin(), target.begin(), target.end());
    } else if (ahead.empty() || !fs::exists(next, failure)) {
      points.push_back(next);
      break;
    } else {
      here = next;
    }
  }
  return points;
}

class inotify_watch final : public file_watch, public std::enable_shared_from_this<inotify_watch> {
public:
  inotify_watch(runtime& system, descriptor events, fs::path file, std::function<void()> changed)
      : events_{system.loop(), events.release()},
        file_{std::move(file)},
        changed_{std::move(changed)} {}

  void aim() override {
    constexpr uint32_t changes = IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF;
    auto points = turning_points(file_);
    std::lock_guard lock{mutex_};
    auto before = std::exchange(names_, {});
    for (const auto& point : points)
      names_[::inotify_add_watch(events_.native_handle(), point.parent_path().c_str(), changes)]
          .insert(point.filename());
    // A file that is mounted on its own, as in a container, changes with no event in its folder.
    names_[::inotify_add_watch(events_.native_handle(), file_.c_str(), IN_CLOSE_WRITE)];
    for (const auto& [watch, names] : before)
      if (!names_.contains(watch))
        ::inotify_rm_watch(events_.native_handle(), watch);
  }

  void wait() {
    std::lock_guard lock{mutex_};
    events_.async_wait(asio::posix::descriptor_base::wait_read,
                       [weak = weak_from_this()](std::error_code failure) {
                         if (auto self = weak.lock(); self && !failure) {
                           if (self->read_events())
                             self->changed_();
                           self->wait();
                         }
                       });
  }

private:
  bool read_events() {
    std::lock_guard lock{mutex_};
    bool matters = false;
    std::array<char, 4096> buffer;
    auto size = ::read(events_.native_handle(), buffer.data(), buffer.size());
    for (ssize_t at = 0; at < size;) {
      inotify_event event{};
      std::memcpy(&event, &buffer[at], sizeof event);
      at += static_cast<ssize_t>(sizeof event);
      auto watched = names_.find(event.wd);
      matters =
          matters || (event.mask & IN_Q_OVERFLOW) != 0 ||
          (watched != names_.end() && (event.len == 0 || watched->second.contains(&buffer[at])));
      at += event.len;
    }
    return matters;
  }

  std::mutex mutex_;
  asio::posix::stream_descriptor events_;
  fs::path file_;
  std::function<void()> changed_;

  /// The names that matter in each watched folder.
  std::map<int, std::set<std::string>> names_;
};

} // namespace

expected<std::shared_ptr<file_watch>> file_watch::start(runtime& system, fs::path file,
                                                        std::function<void()> changed) {
  descriptor events{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  if (!events)
    return fail(system_error());
  auto watch = std::make_shared<inotify_watch>(system, std::move(events), std::move(file),
                                               std::move(changed));
  watch->wait();
  return watch;
}

} // namespace graph_os::fleet
