#include "config/base/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <array>
#include <cerrno>

namespace graph_os {

descriptor& descriptor::operator=(descriptor&& other) noexcept {
  std::swap(fd_, other.fd_);
  descriptor closed{other.release()};
  return *this;
}

descriptor::~descriptor() {
  if (fd_ >= 0)
    ::close(fd_);
}

error system_error() {
  return {std::generic_category().message(errno)};
}

expected<std::string> read_all(int fd, size_t max_bytes) {
  std::string content;
  std::array<char, 65536> buffer;
  while (auto count = TEMP_FAILURE_RETRY(::read(fd, buffer.data(), buffer.size()))) {
    if (count < 0)
      return fail(system_error());
    content.append(buffer.data(), count);
    if (content.size() > max_bytes)
      return fail("it is larger than {} bytes", max_bytes);
  }
  return content;
}

expected<std::string> read_file(const std::filesystem::path& file, size_t max_bytes) {
  descriptor fd{::open(file.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!fd)
    return fail(system_error());
  return read_all(fd.get(), max_bytes);
}

expected<void> write_all(int fd, std::string_view data) {
  while (!data.empty()) {
    auto count = TEMP_FAILURE_RETRY(::write(fd, data.data(), data.size()));
    if (count < 0)
      return fail(system_error());
    data.remove_prefix(count);
  }
  return {};
}

expected<void> write_file(const std::filesystem::path& file, std::string_view data) {
  auto draft = file.string() + ".XXXXXX";
  descriptor fd{::mkostemp(draft.data(), O_CLOEXEC)};
  if (!fd)
    return fail(system_error());
  if (write_all(fd.get(), data) && ::fsync(fd.get()) == 0 &&
      ::rename(draft.c_str(), file.c_str()) == 0)
    return {};
  auto cause = system_error();
  ::unlink(draft.c_str());
  return fail(cause);
}

expected<void> make_private_folder(const std::filesystem::path& folder) {
  std::error_code cause;
  std::filesystem::create_directories(folder, cause);
  if (!cause)
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all, cause);
  if (cause)
    return fail("{}", cause.message());
  return {};
}

expected<descriptor> lock_file(const std::filesystem::path& file) {
  descriptor fd{::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)};
  if (!fd || TEMP_FAILURE_RETRY(::flock(fd.get(), LOCK_EX)) != 0)
    return fail(system_error());
  return fd;
}

} // namespace graph_os
