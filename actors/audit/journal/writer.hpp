#pragma once

#include <vector>

#include "actors/audit/journal/chain.hpp"
#include "actors/audit/journal/source.hpp"
#include "config/base/files.hpp"

namespace graph_os::audit {

struct writer_limits {
  /// A file past this size is followed by the next. So is one from another day (UTC).
  size_t file_bytes = 64 << 20;

  /// How much may wait in memory while the disk takes nothing.
  size_t backlog_bytes = 8 << 20;
};

/// What has to reach the disk for the records written so far to survive a power cut.
struct sync_job {
  std::vector<std::shared_ptr<const descriptor>> files;

  /// Set when it has a new file.
  std::filesystem::path folder;

  /// Blocks. Any thread may run it.
  expected<void> run() const;
};

/// Writes one chain. Within a file, times never decrease, which lets a reader bisect it.
///
/// What the disk does not take stays in memory and is written later from the very next byte, so a
/// line that a full disk has torn is completed and the chain never forks.
class writer {
public:
  writer(std::filesystem::path folder, std::string_view key, writer_limits limits = {});

  /// Chains a record, given as `append_fields` writes it. Returns false, and counts the record as
  /// lost, when the backlog is full.
  bool add(std::string_view fields, timestamp now);

  /// Hands all that was added to the kernel, in one write.
  expected<void> flush(timestamp now);

  /// Whether a file that was left behind still has to be synced.
  bool has_rotated() const { return !finished_.empty(); }

  sync_job take_sync_job();

  /// The end of what the kernel has taken.
  journal_end end() const;

private:
  void advance_clock(timestamp now);
  bool needs_new_file(timestamp now) const;
  void start_file(timestamp now);
  expected<void> open_file();
  expected<void> write_backlog();

  std::filesystem::path folder_;
  writer_limits limits_;
  linker linker_;

  std::string chain_;
  size_t part_ = 0;
  uint64_t seq_ = 0;
  std::string hash_;
  timestamp time_;
  std::string time_text_;

  std::shared_ptr<const descriptor> file_;
  size_t file_bytes_ = 0;
  std::chrono::sys_days file_day_;
  std::vector<std::shared_ptr<const descriptor>> finished_;
  bool folder_changed_ = false;

  std::string backlog_;
  bool failing_ = false;
  size_t lost_ = 0;
};

} // namespace graph_os::audit
