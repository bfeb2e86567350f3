#pragma once

#include <filesystem>

#include "actors/fleet/listing/listing.hpp"
#include "actors/interfaces/server.hpp"

namespace graph_os::fleet {

/// Children's listings from earlier runs, one file for each `launch_key`. Several processes may
/// share it. Every member blocks.
class listing_cache {
public:
  explicit listing_cache(const std::filesystem::path& state_folder)
      : folder_{state_folder / "catalog"} {}

  /// Has no listing when the file is missing, damaged or of another version.
  child_view load(const std::string& key) const;

  expected<void> store(const child_view& view) const;

  /// Removes the files, but for those of `keys`, that have not been written for 30 days.
  void prune(const std::set<std::string>& keys) const;

private:
  std::filesystem::path folder_;
};

} // namespace graph_os::fleet
