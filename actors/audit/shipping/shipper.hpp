#pragma once

#include <mutex>
#include <set>

#include "actors/audit/journal/files.hpp"
#include "actors/audit/shipping/archive.hpp"

namespace graph_os::audit {

/// How far a round of shipping came.
struct shipment {
  /// Whether the archive holds the chain up to the end that was asked for.
  bool reached = false;

  /// What is left of that chain, and of the whole folder. Nothing is left of a deleted file.
  size_t own_bytes_left = 0;
  size_t bytes_left = 0;
};

/// Copies the journal files of one folder into the archive: this process's, and those that no
/// process has open. It keeps no record of its own: the archive says how much of a file it has.
/// Any thread may use it, and its functions block.
class shipper {
public:
  shipper(std::filesystem::path folder, storage::engine_ptr engine);

  /// One round, of bounded size: first the chain that ends at `wanted`, then a chunk of the rest.
  expected<shipment> ship(const journal_end& wanted, instant now);

  /// Looks at the folder afresh and ships all of it, or what it can by `deadline`. Gives the
  /// number of bytes that are left.
  expected<size_t> ship_all(instant deadline);

private:
  struct progress {
    size_t shipped = 0;
    size_t size = 0;

    size_t left() const { return size - std::min(shipped, size); }
  };

  expected<shipment> attempt_round(instant now);
  shipment round(instant now);
  void survey();
  bool is_wanted(const std::string& name) const;
  void send_chunk(const std::string& name, progress& file);
  std::string next_chunk(const std::string& name, const progress& file) const;

  folder_log folder_;
  storage::engine_ptr engine_;

  std::mutex mutex_;
  std::optional<archive> archive_;
  journal_end wanted_;
  std::set<std::string, std::less<>> own_chains_;

  /// The files that the archive lacks part of, and the one that is being written.
  std::map<std::string, progress> files_;

  /// Empty when `files_` cannot be relied on.
  std::optional<instant> surveyed_;
};

} // namespace graph_os::audit
