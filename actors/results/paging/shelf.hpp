#pragma once

#include <array>
#include <filesystem>

#include "actors/results/paging/pager.hpp"
#include "actors/storage/lazy_store.hpp"
#include "config/base/access.hpp"

namespace graph_os::results {

struct shelf_limits {
  duration lifetime;
  size_t bytes_per_principal = 0;
  size_t bytes = 0;

  /// Where the embedded store lies. Results leave room on that disk for the audit log.
  std::filesystem::path disk;
};

/// A result keeps its text and, when it had both, its structured content.
enum class part : uint8_t { text, structured };

struct stored_result {
  std::string id;

  /// By `part`. No pages means that there is no such part.
  std::array<size_t, 2> pages{};
  std::array<size_t, 2> bytes{};

  size_t pages_of(part which) const { return pages[static_cast<size_t>(which)]; }
  size_t bytes_of(part which) const { return bytes[static_cast<size_t>(which)]; }
};

/// What is to be stored.
struct contents {
  /// By `part`: each writes its text to the sink. The second may be empty.
  std::array<std::function<void(const text_sink&)>, 2> parts;

  /// No less than the parts' sizes together.
  size_t bytes_at_most = 0;
  size_t page_bytes = 0;

  /// Whether it stays until `release`. Such results may fill half of their owner's quota.
  bool kept = false;
};

/// The stored results, one row a page. Blocks, and throws `storage::failure`.
class shelf {
public:
  static storage::store schema();

  shelf(storage::engine_ptr engine, shelf_limits limits);

  /// Makes room by dropping the owner's oldest results, never another's. Fails when that is not
  /// enough, and then drops nothing.
  expected<stored_result> put(const principal& owner, const contents& source, timestamp now);

  std::optional<stored_result> find(const principal& owner, std::string_view id, timestamp now);

  /// Hands `take` the pages `first` to `last`, counted from 1.
  void read(const stored_result& result, part which, size_t first, size_t last,
            const text_sink& take);

  /// Lets a kept result expire.
  void release(std::string_view id);

  /// Deletes what has expired, and returns when the next result will.
  std::optional<timestamp> expire(timestamp now);

private:
  expected<void> check_disk(size_t bytes);
  expected<void> make_room(const principal& owner, size_t bytes, bool kept);

  storage::lazy_store db_;
  shelf_limits limits_;
};

} // namespace graph_os::results
