#include "actors/audit/shipping/archive.hpp"

#include <algorithm>

#include "actors/audit/journal/chain.hpp"
#include "actors/audit/journal/files.hpp"

namespace graph_os::audit {
namespace {

// LZ4 saves the server more work than it takes. PostgreSQL's own method does not, so a server that
// was built without LZ4 compresses nothing.
constexpr std::string_view first_schema = R"(
  CREATE TABLE audit_files (
    name TEXT PRIMARY KEY,
    bytes BIGINT NOT NULL DEFAULT 0,
    oldest TEXT NOT NULL DEFAULT '',
    newest TEXT NOT NULL DEFAULT '',
    expired_bytes BIGINT NOT NULL DEFAULT 0);
  CREATE TABLE audit_chunks (
    file TEXT NOT NULL REFERENCES audit_files ON DELETE CASCADE,
    start BIGINT NOT NULL,
    lines BYTEA NOT NULL,
    PRIMARY KEY (file, start));
  DO $$ BEGIN
    ALTER TABLE audit_chunks ALTER lines SET COMPRESSION lz4;
  EXCEPTION WHEN feature_not_supported THEN
    ALTER TABLE audit_chunks ALTER lines SET STORAGE EXTERNAL;
  END $$)";

/// Empty unless it is fit for a text column, which a damaged line's may not be.
std::string_view plain_time(std::string_view line) {
  auto time = time_of(line);
  return time.find_first_not_of("0123456789-:.TZ") == std::string_view::npos ? time : "";
}

std::string_view last_time(std::string_view lines) {
  for (auto end = lines.size(); end > 0;) {
    end = lines.rfind('\n', end - 1);
    if (end == std::string_view::npos)
      break;
    if (auto time = plain_time(lines.substr(end + 1)); !time.empty())
      return time;
  }
  return plain_time(lines);
}

} // namespace

archive::archive(storage::engine_ptr engine)
    : db_{std::move(engine), {"audit", {std::string{first_schema}}}} {}

std::vector<journal_file> archive::files() const {
  std::vector<journal_file> found;
  auto row = db_->query(
      "SELECT name, bytes, oldest, newest FROM audit_files WHERE bytes > 0 ORDER BY name");
  while (row->next())
    found.push_back({std::string{row->text(0)}, static_cast<size_t>(row->integer(1)),
                     std::string{row->text(2)}, std::string{row->text(3)}});
  return found;
}

// A byte is that of the last chunk that starts by its offset, whatever range is asked for. So even
// among chunks that were made to overlap, a listing sees just what `verify` has checked.
std::string archive::read(const std::string& name, size_t offset, size_t size) const {
  auto row = db_->query(R"(
    SELECT greatest(start, $2), substring(lines FROM (greatest(start, $2) - start + 1)::integer
                                                FOR ($3 - greatest(start, $2))::integer)
    FROM audit_chunks
    WHERE file = $1 AND start <= $3 AND start >= coalesce(
      (SELECT start FROM audit_chunks WHERE file = $1 AND start <= $2 ORDER BY start DESC LIMIT 1), 0)
    ORDER BY start)",
                        {name, offset, offset + size});
  std::string bytes;
  bool exists = false;
  for (; row->next(); exists = true) {
    auto at = static_cast<size_t>(row->integer(0)) - offset;
    bool after_hole = bytes.size() < at;
    bytes.resize(at);
    if (after_hole)
      bytes.back() = '\n';
    bytes += row->bytes(1);
  }
  bytes.resize(exists ? size : 0);
  return bytes;
}

std::map<std::string, size_t> archive::positions(const std::vector<journal_file>& local) const {
  std::map<std::string, size_t> sizes;
  std::map<std::string, size_t> found;
  std::string names;
  for (const auto& file : local) {
    if (!std::ranges::all_of(file.name, [](char c) { return c >= ' ' && c <= '~'; }))
      continue;
    sizes[file.name] = file.bytes;
    found[file.name] = 0;
    names.append(file.name).append("/");
  }
  if (found.empty())
    return found;
  auto row = db_->query(
      "SELECT name, bytes, expired_bytes FROM audit_files "
      "WHERE name = ANY (string_to_array($1, '/'))",
      {names});
  while (row->next()) {
    const std::string name{row->text(0)};
    auto expired = static_cast<size_t>(row->integer(2));
    // A file that expired before all of it had come is sent again, whole.
    found[name] = expired >= sizes[name] ? expired : static_cast<size_t>(row->integer(1));
  }
  return found;
}

bool archive::append(const std::string& name, size_t offset, std::string_view lines) {
  if (offset == 0)
    db_->execute("INSERT INTO audit_files (name) VALUES ($1) ON CONFLICT DO NOTHING", {name});
  return db_->execute(R"(
    WITH grown AS (
      UPDATE audit_files
      SET bytes = $3, oldest = CASE WHEN bytes = 0 THEN $4 ELSE oldest END,
          newest = greatest(newest, $5)
      WHERE name = $1 AND bytes = $2 RETURNING name)
    INSERT INTO audit_chunks SELECT name, $2, $6::bytea FROM grown
    ON CONFLICT (file, start) DO UPDATE SET lines = excluded.lines)",
                      {name, offset, offset + lines.size(), plain_time(lines), last_time(lines),
                       storage::blob{lines}}) > 0;
}

void archive::expire(const journal_file& file) {
  db_->execute(R"(
    WITH expired AS (
      UPDATE audit_files SET expired_bytes = bytes, bytes = 0
      WHERE name = $1 AND bytes = $2 RETURNING name)
    DELETE FROM audit_chunks WHERE file = (SELECT name FROM expired))",
               {file.name, file.bytes});
}

bool archive::answers() const {
  return storage::attempt([this] { db_->query("SELECT 1 FROM audit_files LIMIT 1")->next(); })
      .has_value();
}

std::unique_ptr<const log_source> open_log(const std::filesystem::path& folder,
                                           const storage::engine_ptr& engine) {
  if (is_shared(*engine))
    return std::make_unique<archive>(engine);
  return std::make_unique<folder_log>(folder);
}

} // namespace graph_os::audit
