#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "actors/audit/journal/source.hpp"

namespace graph_os::audit {

/// Reads a journal file's records from the last to the first. It holds no descriptor between
/// reads, so that thousands can be merged. Throws as its source does; a file that has been deleted
/// meanwhile reads as empty.
class backward_file {
public:
  backward_file(const log_source& log, const journal_file& file);

  const std::string& name() const { return name_; }

  /// Leaves out the records at the end for which `is_later(time, offset)` holds, by bisection.
  void skip(const std::function<bool(std::string_view, size_t)>& is_later);

  /// Moves to the record before; false at the start of the file.
  bool step();

  /// Valid until the next `step`.
  std::string_view line() const;
  size_t offset() const { return position_; }

  /// Gives back the memory of all but the current record.
  void shrink();

private:
  void move_to(size_t position);
  bool read_earlier();

  const log_source* log_;
  std::string name_;
  size_t position_ = 0;
  size_t line_size_ = 0;

  /// The file's bytes from `buffer_start_`, up to at least the end of the current record.
  std::string buffer_;
  size_t buffer_start_ = 0;
  size_t block_ = 0;
};

} // namespace graph_os::audit
