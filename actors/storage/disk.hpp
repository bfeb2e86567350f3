#pragma once

#include <algorithm>
#include <filesystem>

#include "config/base/error.hpp"

namespace graph_os::storage {

/// Fails when `bytes` more in `folder` would leave less than 512 MiB of its disk free, or a tenth
/// of a small one. A full disk stops the audit log, and with it every call.
inline expected<void> check_disk_room(const std::filesystem::path& folder, uintmax_t bytes) {
  constexpr uintmax_t reserve = 512 << 20;
  std::error_code unknown;
  auto disk = std::filesystem::space(folder, unknown);
  if (!unknown && disk.available < bytes + std::min(reserve, disk.capacity / 10))
    return fail("the disk has too little room, and what is left is kept for the audit log");
  return {};
}

} // namespace graph_os::storage
