#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/base/files.hpp"

namespace graph_os::workspace {

/// The largest file that is read or edited, and the most entries in one listing.
inline constexpr size_t largest_file = 64 << 20;
inline constexpr size_t most_entries = 100'000;

/// The one exception that `folder` throws. Its text names no path outside the workspace.
struct problem : std::runtime_error {
  enum class cause { missing, bad_argument, too_large, other };

  problem(cause reason, const std::string& message) : runtime_error{message}, why{reason} {}

  cause why;
};

struct entry {
  std::string path;

  /// file, folder, link or other.
  std::string_view type;
  size_t bytes = 0;
};

/// Files under one open folder. The kernel resolves every path beneath it (openat2 with
/// RESOLVE_BENEATH), so no link leads outside, whenever it is put in place. All members block.
class folder {
public:
  static folder open(const std::filesystem::path& root);

  /// The folder `name` in this one, made if need be, and never a link.
  folder own_folder(const std::string& name) const;

  /// Sorted by path. Links are not followed. Stops at one more than `most_entries`.
  std::vector<entry> list(std::string_view path, bool recursive) const;

  std::string read(std::string_view path) const;

  /// Replaces or makes a file in one step, and the folders that lead to it.
  void write(std::string_view path, std::string_view content) const;

  /// Replaces a file with what `change` makes of it. Changes to one file run one at a time.
  void edit(std::string_view path, const std::function<std::string(std::string)>& change) const;

  /// Deletes a file, a link or an empty folder.
  void remove(std::string_view path) const;

private:
  /// A name in an open folder, which is locked against other changes of ours.
  struct place {
    descriptor parent;
    std::string name;
  };

  explicit folder(descriptor opened) : opened_{std::move(opened)} {}

  place locate(std::string_view path, bool make_folders) const;
  static void replace(const place& at, std::string_view content);

  descriptor opened_;
};

} // namespace graph_os::workspace
