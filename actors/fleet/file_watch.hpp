#pragma once

#include <filesystem>
#include <functional>

#include "actors/runtime/runtime.hpp"
#include "config/base/error.hpp"

namespace graph_os::fleet {

/// Says when a path may lead to other content than before: its file was written, replaced or
/// removed, or a symbolic link on the way to it was, as when Kubernetes updates a ConfigMap.
class file_watch {
public:
  /// `changed` is called on the loop.
  static expected<std::shared_ptr<file_watch>> start(runtime& system, std::filesystem::path file,
                                                     std::function<void()> changed);
  virtual ~file_watch() = default;

  /// Follows the path as it is now. Call it before each reading of the file. Blocks.
  virtual void aim() = 0;
};

} // namespace graph_os::fleet
