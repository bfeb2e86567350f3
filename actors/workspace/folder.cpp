#include "actors/workspace/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/openat2.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <algorithm>

#include "config/base/crypto.hpp"
#include "config/base/text.hpp"

namespace graph_os::workspace {
namespace {

using cause = problem::cause;

constexpr int as_folder = O_RDONLY | O_DIRECTORY;

problem from_errno() {
  switch (errno) {
    case ENOENT:
      return {cause::missing, "there is no such file or folder"};
    case EXDEV:
    case ELOOP:
      return {cause::bad_argument,
              "it goes through a link that is absolute, loops, or leads out "
              "of the workspace"};
    case ENOSYS:
      return {cause::other, "the workspace needs openat2, of Linux 5.6 or later"};
    default:
      return {cause::other, system_error().message};
  }
}

void check(int status) {
  if (status < 0)
    throw from_errno();
}

descriptor open_beneath(const descriptor& base, const std::string& path, int flags,
                        uint64_t more_rules = 0) {
  open_how how{.flags = static_cast<uint64_t>(flags | O_CLOEXEC),
               .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS | more_rules};
  // The kernel gives up when a rename elsewhere makes it unsure of a link's "..".
  for (int tries = 1;; ++tries) {
    descriptor opened{
        static_cast<int>(::syscall(SYS_openat2, base.get(), path.c_str(), &how, sizeof how))};
    if (opened)
      return opened;
    if (errno != EAGAIN || tries == 64)
      throw from_errno();
  }
}

std::vector<std::string_view> steps_of(std::string_view path) {
  auto steps = split(path, "/");
  std::erase(steps, ".");
  if (path.starts_with('/') || std::ranges::contains(steps, ".."))
    throw problem{cause::bad_argument, "give a path relative to the workspace, without \"..\""};
  if (path.contains('\0') || path.size() >= PATH_MAX)
    throw problem{cause::bad_argument, "it holds a NUL character or is too long"};
  return steps;
}

std::string joined(std::span<const std::string_view> steps) {
  return steps.empty() ? "." : fmt::format("{}", fmt::join(steps, "/"));
}

void require_file(mode_t mode) {
  if (!S_ISREG(mode))
    throw problem{cause::bad_argument, S_ISDIR(mode)   ? "it is a folder"
                                       : S_ISLNK(mode) ? "it is a link; change the file it names"
                                                       : "it is not a plain file"};
}

std::string read_plain_file(const descriptor& base, const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  auto file = open_beneath(base, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  struct stat status{};
  check(::fstat(file.get(), &status));
  require_file(status.st_mode);
  if (static_cast<size_t>(status.st_size) > largest_file)
    throw problem{cause::too_large, fmt::format("it is larger than {} bytes", largest_file)};
  auto content = read_all(file.get(), largest_file);
  if (!content)
    throw problem{cause::other, content.error().message};
  return std::move(*content);
}

void add_entries(descriptor opened, const std::string& prefix, std::vector<entry>& entries) {
  std::unique_ptr<DIR, int (*)(DIR*)> listing{::fdopendir(opened.get()), ::closedir};
  if (!listing)
    throw from_errno();
  int fd = opened.release();
  for (const dirent* one; entries.size() <= most_entries && (one = ::readdir(listing.get()));) {
    std::string_view name = one->d_name;
    struct stat status{};
    if (name == "." || name == ".." ||
        ::fstatat(fd, one->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    auto mode = status.st_mode;
    entries.push_back({prefix + one->d_name,
                       S_ISREG(mode)   ? "file"
                       : S_ISDIR(mode) ? "folder"
                       : S_ISLNK(mode) ? "link"
                                       : "other",
                       S_ISREG(mode) ? static_cast<size_t>(status.st_size) : 0});
  }
}

} // namespace

folder folder::open(const std::filesystem::path& root) {
  descriptor opened{::open(root.c_str(), as_folder | O_CLOEXEC)};
  check(opened.get());
  return folder{open_beneath(opened, ".", as_folder)};
}

folder folder::own_folder(const std::string& name) const {
  if (::mkdirat(opened_.get(), name.c_str(), 0700) != 0 && errno != EEXIST)
    throw from_errno();
  return folder{open_beneath(opened_, name, as_folder, RESOLVE_NO_SYMLINKS)};
}

std::vector<entry> folder::list(std::string_view path, bool recursive) const {
  auto start = joined(steps_of(path));
  std::vector<entry> entries;
  add_entries(open_beneath(opened_, start, as_folder), start == "." ? "" : start + '/', entries);
  for (size_t i = 0; recursive && i < entries.size() && entries.size() <= most_entries; ++i) {
    try {
      if (entries[i].type == "folder")
        add_entries(open_beneath(opened_, entries[i].path, as_folder | O_NOFOLLOW),
                    entries[i].path + '/', entries);
    } catch (const problem&) {
      entries[i].type = "unreadable folder";
    }
  }
  std::ranges::sort(entries, {}, &entry::path);
  return entries;
}

std::string folder::read(std::string_view path) const {
  return read_plain_file(opened_, joined(steps_of(path)));
}

folder::place folder::locate(std::string_view path, bool make_folders) const {
  const auto steps = steps_of(path);
  if (steps.empty())
    throw problem{cause::bad_argument, "it names the workspace itself"};
  auto parent = open_beneath(opened_, ".", as_folder);
  for (size_t i = 0; i + 1 < steps.size(); ++i) {
    if (make_folders && ::mkdirat(parent.get(), std::string{steps[i]}.c_str(), 0777) != 0 &&
        errno != EEXIST)
      throw from_errno();
    parent = open_beneath(opened_, joined(std::span{steps}.first(i + 1)), as_folder);
  }
  // Some network file systems cannot lock a folder; a change there is still atomic.
  TEMP_FAILURE_RETRY(::flock(parent.get(), LOCK_EX));
  return {std::move(parent), std::string{steps.back()}};
}

void folder::replace(const place& at, std::string_view content) {
  int parent = at.parent.get();
  struct stat old{};
  bool exists = ::fstatat(parent, at.name.c_str(), &old, AT_SYMLINK_NOFOLLOW) == 0;
  if (exists)
    require_file(old.st_mode);
  if (exists && (old.st_mode & 0222) == 0)
    throw problem{cause::other, "it is read-only"};
  auto draft = ".graph-os-" + random_id(8);
  descriptor file{::openat(parent, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  check(file.get());
  if ((exists && ::fchmod(file.get(), old.st_mode & 0777) != 0) ||
      !write_all(file.get(), content) || ::fsync(file.get()) != 0 ||
      ::renameat(parent, draft.c_str(), parent, at.name.c_str()) != 0) {
    auto failed = system_error();
    ::unlinkat(parent, draft.c_str(), 0);
    throw problem{cause::other, failed.message};
  }
  ::fsync(parent);
}

void folder::write(std::string_view path, std::string_view content) const {
  if (path.ends_with('/'))
    throw problem{cause::bad_argument, "it names a folder; writing a file makes its folders"};
  replace(locate(path, true), content);
}

void folder::edit(std::string_view path,
                  const std::function<std::string(std::string)>& change) const {
  auto at = locate(path, false);
  replace(at, change(read_plain_file(at.parent, at.name)));
}

void folder::remove(std::string_view path) const {
  auto at = locate(path, false);
  if (::unlinkat(at.parent.get(), at.name.c_str(), 0) != 0)
    check(errno == EISDIR ? ::unlinkat(at.parent.get(), at.name.c_str(), AT_REMOVEDIR) : -1);
}

} // namespace graph_os::workspace
