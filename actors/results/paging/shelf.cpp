#include "actors/results/paging/shelf.hpp"

#include "actors/storage/disk.hpp"
#include "actors/storage/pipeline.hpp"
#include "config/base/crypto.hpp"

namespace graph_os::results {
namespace {

constexpr const char* result_tables = R"(
CREATE TABLE results (
  id TEXT PRIMARY KEY, owner TEXT NOT NULL, expires BIGINT NOT NULL, bytes BIGINT NOT NULL,
  text_pages BIGINT NOT NULL, text_bytes BIGINT NOT NULL, structured_pages BIGINT NOT NULL);
CREATE INDEX results_by_owner ON results (owner, expires, bytes);
CREATE INDEX results_by_expiry ON results (expires);
CREATE TABLE result_pages (
  id TEXT NOT NULL REFERENCES results ON DELETE CASCADE, part BIGINT NOT NULL,
  page BIGINT NOT NULL, content BYTEA NOT NULL, PRIMARY KEY (id, part, page));
CREATE TABLE result_usage (owner TEXT PRIMARY KEY, bytes BIGINT NOT NULL);
)";

/// The expiry of a kept result.
constexpr int64_t never = INT64_MAX;

/// Keeps `result_usage` true, which spares each new result a sum over all the others.
void add_usage(storage::connection& db, std::string_view owner, int64_t bytes) {
  db.execute(
      "INSERT INTO result_usage VALUES ($1, $2) ON CONFLICT (owner) DO UPDATE SET "
      "bytes = result_usage.bytes + excluded.bytes",
      {owner, bytes});
  db.execute("DELETE FROM result_usage WHERE owner = $1 AND bytes = 0", {owner});
}

/// Deletes the oldest of the results that `condition` picks, and returns its size.
int64_t drop_oldest(storage::connection& db, std::string_view condition, storage::parameter value) {
  auto row = db.query(fmt::format("DELETE FROM results WHERE id = (SELECT id FROM results WHERE {} "
                                  "ORDER BY expires LIMIT 1) RETURNING owner, bytes",
                                  condition),
                      {value});
  if (!row->next())
    return 0;
  std::string owner{row->text(0)};
  auto bytes = row->integer(1);
  row.reset();
  add_usage(db, owner, -bytes);
  return bytes;
}

std::optional<int64_t> one_number(storage::connection& db, std::string_view sql,
                                  std::initializer_list<storage::parameter> values = {}) {
  auto row = db.query(sql, values);
  return row->next() && !row->is_null(0) ? std::optional{row->integer(0)} : std::nullopt;
}

} // namespace

storage::store shelf::schema() {
  return {.name = "results",
          .migrations = {result_tables},
          .sync_on_commit = false,
          .busy_timeout = std::chrono::seconds{50},
          .log_pages = 3900};
}

shelf::shelf(storage::engine_ptr engine, shelf_limits limits)
    : db_{std::move(engine), schema()}, limits_{std::move(limits)} {}

expected<stored_result> shelf::put(const principal& owner, const contents& source, timestamp now) {
  expire(now);
  storage::transaction change{*db_, storage::access::write};
  auto room = check_disk(source.bytes_at_most).and_then([&] {
    return make_room(owner, source.bytes_at_most, source.kept);
  });
  if (!room)
    return fail(room.error());
  stored_result stored{random_id(12)};
  db_->execute(
      "INSERT INTO results VALUES ($1, $2, $3, 0, 0, 0, 0)",
      {stored.id, owner.key, source.kept ? never : storage::to_column(now + limits_.lifetime)});
  for (size_t which = 0; which < source.parts.size() && source.parts[which]; ++which) {
    pager pages{source.page_bytes, [&](std::string_view page) {
                  stored.bytes[which] += page.size();
                  storage::send(*db_, "INSERT INTO result_pages VALUES ($1, $2, $3, $4)",
                                {stored.id, which, ++stored.pages[which], storage::blob{page}});
                }};
    source.parts[which]([&](std::string_view text) { pages.add(text); });
    pages.finish();
  }
  auto bytes = static_cast<int64_t>(stored.bytes[0] + stored.bytes[1]);
  db_->execute(
      "UPDATE results SET bytes = $2, text_pages = $3, text_bytes = $4, "
      "structured_pages = $5 WHERE id = $1",
      {stored.id, bytes, stored.pages[0], stored.bytes[0], stored.pages[1]});
  add_usage(*db_, owner.key, bytes);
  change.commit();
  return stored;
}

expected<void> shelf::check_disk(size_t bytes) {
  if (db_->speaks() != storage::dialect::sqlite)
    return {};
  // SQLite writes a page twice: to its log, and then to the store.
  return storage::check_disk_room(limits_.disk, 2 * bytes);
}

expected<void> shelf::make_room(const principal& owner, size_t bytes, bool kept) {
  if (bytes > limits_.bytes_per_principal)
    return fail("it is larger than RESULT_QUOTA_BYTES, {}", limits_.bytes_per_principal);
  size_t own =
      one_number(*db_, "SELECT bytes FROM result_usage WHERE owner = $1", {owner.key}).value_or(0);
  size_t others = one_number(*db_, "SELECT sum(bytes) FROM result_usage").value_or(0) - own;
  if (others + bytes > limits_.bytes)
    return fail("the stored results would pass RESULT_TOTAL_BYTES, {}", limits_.bytes);
  auto may_keep = std::min(limits_.bytes_per_principal, limits_.bytes - others) - bytes;
  size_t held = one_number(*db_, "SELECT sum(bytes) FROM results WHERE owner = $1 AND expires = $2",
                           {owner.key, never})
                    .value_or(0);
  if (held > may_keep || (kept && held + bytes > limits_.bytes_per_principal / 2))
    return fail("the results of your tasks leave it no room within RESULT_QUOTA_BYTES, {}",
                limits_.bytes_per_principal);
  while (own > may_keep) {
    auto freed = drop_oldest(*db_, "owner = $1", owner.key);
    own -= freed > 0 ? std::min<size_t>(freed, own) : own;
  }
  return {};
}

std::optional<stored_result> shelf::find(const principal& owner, std::string_view id,
                                         timestamp now) {
  auto row = db_->query(
      "SELECT text_pages, structured_pages, text_bytes, bytes - text_bytes FROM "
      "results WHERE id = $1 AND owner = $2 AND expires > $3",
      {id, owner.key, storage::to_column(now)});
  if (!row->next())
    return std::nullopt;
  auto size = [&](int column) { return static_cast<size_t>(row->integer(column)); };
  return stored_result{std::string{id}, {size(0), size(1)}, {size(2), size(3)}};
}

void shelf::read(const stored_result& result, part which, size_t first, size_t last,
                 const text_sink& take) {
  auto next = first;
  for (auto row = db_->query("SELECT content FROM result_pages WHERE id = $1 AND part = $2 AND "
                             "page BETWEEN $3 AND $4 ORDER BY page",
                             {result.id, static_cast<int>(which), first, last});
       row->next(); ++next)
    take(row->bytes(0));
  if (next <= last)
    throw storage::failure{storage::failure::cause::other, "the result has just expired"};
}

void shelf::release(std::string_view id) {
  db_->execute("UPDATE results SET expires = 0 WHERE id = $1", {id});
}

std::optional<timestamp> shelf::expire(timestamp now) {
  constexpr std::string_view earliest = "SELECT min(expires) FROM results";
  auto next = one_number(*db_, earliest);
  // One at a time, because a transaction's log can take as much of the disk as it deletes.
  while (next && *next <= storage::to_column(now)) {
    storage::transaction change{*db_, storage::access::write};
    drop_oldest(*db_, "expires <= $1", storage::to_column(now));
    change.commit();
    next = one_number(*db_, earliest);
  }
  return next && *next != never ? std::optional{storage::to_timestamp(*next)} : std::nullopt;
}

} // namespace graph_os::results
