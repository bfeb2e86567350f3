#pragma once

#include "actors/audit/journal/files.hpp"
#include "actors/storage/storage.hpp"

namespace graph_os::audit {

/// What retention deletes, from the state folder and from the archive of a shared engine.
struct expired_records {
  std::vector<journal_file> local;
  std::vector<journal_file> archived;

  /// A file that is in both places counts once.
  size_t file_count() const;
};

/// With a shared engine, a local file expires only once all of it has been shipped. Blocks.
expected<expired_records> find_expired(const folder_log& folder, const storage::engine_ptr& engine,
                                       timestamp cutoff);

/// Blocks.
expected<void> delete_expired(const folder_log& folder, const storage::engine_ptr& engine,
                              const expired_records& expired);

} // namespace graph_os::audit
