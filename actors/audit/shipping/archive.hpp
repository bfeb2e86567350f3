#pragma once

#include <filesystem>
#include <map>

#include "actors/audit/journal/source.hpp"
#include "actors/storage/lazy_store.hpp"

namespace graph_os::audit {

/// Every process's journal files in PostgreSQL, byte for byte, as chunks keyed by file and offset.
///
/// Each change is one statement that locks the row of one file, so replicas never wait for each
/// other. It connects on first use. Every function blocks, and throws `storage::failure`.
class archive final : public log_source {
public:
  explicit archive(storage::engine_ptr engine);

  std::vector<journal_file> files() const override;

  /// Where a chunk is missing there is a line of zero bytes, like a hole in a file.
  std::string read(const std::string& name, size_t offset, size_t size) const override;

  /// By name, the offset from which each of these files has yet to be appended. It leaves out a
  /// name that is not plain ASCII, which is none of ours and might not fit a text column.
  std::map<std::string, size_t> positions(const std::vector<journal_file>& local) const;

  /// Adds nothing, and returns false, unless the file ends at `offset`. So a chunk goes in once,
  /// whoever sends it and however often.
  bool append(const std::string& name, size_t offset, std::string_view lines);

  /// Deletes the records, unless the file has grown. Its size is kept, or it would be sent again.
  void expire(const journal_file& file);

  /// Whether the engine can be reached. Throws nothing.
  bool answers() const;

private:
  mutable storage::lazy_store db_;
};

inline bool is_shared(const storage::engine& engine) {
  return engine.speaks() == storage::dialect::postgresql;
}

/// The whole log: the archive of a shared engine, or else the files in `folder`.
std::unique_ptr<const log_source> open_log(const std::filesystem::path& folder,
                                           const storage::engine_ptr& engine);

} // namespace graph_os::audit
