#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace graph_os::audit {

struct journal_file {
  std::string name;
  size_t bytes = 0;

  /// No record lies outside these times, so a reader can pass over the file. `verify` checks them.
  std::string oldest;
  std::string newest = std::string{unknown_time};

  /// Sorts after every time.
  static constexpr std::string_view unknown_time = "~";
};

/// How far a chain has been written. The file has no name before the first record.
struct journal_end {
  std::string file;
  size_t bytes = 0;

  bool operator==(const journal_end&) const = default;
};

/// The bytes of journal files, wherever they are kept. For one thread at a time. Both functions
/// block, and throw `std::system_error` for one file and `std::runtime_error` for the whole source.
class log_source {
public:
  virtual ~log_source() = default;

  /// Sorted by name, which puts each chain's files together and in order.
  virtual std::vector<journal_file> files() const = 0;

  /// Gives less than `size` only of a file that is shorter, and nothing of one that is gone.
  virtual std::string read(const std::string& name, size_t offset, size_t size) const = 0;
};

/// For any thread. It may block.
using log_opener = std::function<std::unique_ptr<const log_source>()>;

} // namespace graph_os::audit
