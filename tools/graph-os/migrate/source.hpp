#pragma once

#include <array>
#include <filesystem>

#include "actors/storage/storage.hpp"
#include "config/base/access.hpp"

namespace graph_os::migration {

/// What changes on the way.
struct handover {
  /// Who gets the local principal's data.
  caller heir;

  /// The fleet that is to run the unfinished tasks.
  std::string fleet;
};

enum class column_type : uint8_t { integer, text, bytes };

/// Stands for a set of rows, in whatever order they come.
struct row_digest {
  void add(std::span<const storage::parameter> row);

  bool operator==(const row_digest&) const = default;

  size_t rows = 0;
  size_t largest_row = 0;
  std::array<uint64_t, 4> sum{};
};

struct table {
  std::string name;
  std::vector<std::string> columns;
  std::vector<column_type> types;
  row_digest contents;

  /// The values of the cursor's row, which last until its next.
  std::vector<storage::parameter> values_of(const storage::cursor& row) const;
};

/// One store of the embedded engine, as it is to be in the shared one. Throws `storage::failure`.
class source {
public:
  /// Reads all of it once, to know what a copy must hold.
  source(const std::filesystem::path& file, const handover& terms);

  /// Each comes after those that it refers to.
  const std::vector<table>& tables() const { return tables_; }

  storage::rows read(const table& which);
  storage::connection& db() { return *db_; }

  /// How many of its store's migrations have run.
  size_t version();
  size_t rows() const;
  std::string digest() const;
  bool has_local_rows();

private:
  table describe(std::string name);

  std::unique_ptr<storage::connection> db_;
  const handover& terms_;
  std::vector<table> tables_;
};

} // namespace graph_os::migration
