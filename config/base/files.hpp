#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "config/base/error.hpp"

/// Errors from these functions give the cause and leave the path out; callers say which file.
namespace graph_os {

/// Owns a file descriptor.
class descriptor {
public:
  explicit descriptor(int fd = -1) : fd_{fd} {}
  descriptor(descriptor&& other) noexcept : fd_{other.release()} {}
  descriptor& operator=(descriptor&& other) noexcept;
  ~descriptor();

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

private:
  int fd_;
};

/// The text of `errno`.
error system_error();

expected<std::string> read_all(int fd, size_t max_bytes);

expected<std::string> read_file(const std::filesystem::path& file, size_t max_bytes = 64 << 20);

expected<void> write_all(int fd, std::string_view data);

/// Replaces `file` in one step, synced to disk and readable by its owner alone.
expected<void> write_file(const std::filesystem::path& file, std::string_view data);

/// Makes `folder` and its parents; `folder` ends up readable by its owner alone.
expected<void> make_private_folder(const std::filesystem::path& folder);

/// Waits for an exclusive lock that other processes respect, held until the result is closed.
expected<descriptor> lock_file(const std::filesystem::path& file);

} // namespace graph_os
