#include "actors/storage/storage.hpp"

namespace graph_os::storage {
namespace {

size_t stored_version(connection& db) {
  auto found = db.query("SELECT max(version) FROM store_version");
  return found->next() ? static_cast<size_t>(found->integer(0)) : 0;
}

/// A store that is up to date is only read, so opening it never waits for a long write.
void migrate(connection& db, const store& wanted) {
  db.script("CREATE TABLE IF NOT EXISTS store_version (version BIGINT NOT NULL)");
  const size_t latest = wanted.migrations.size();
  const size_t found = stored_version(db);
  if (found > latest)
    throw failure{failure::cause::other,
                  fmt::format("store \"{}\" has version {}, and this graph-os knows only {}: "
                              "run the newer release that wrote it",
                              wanted.name, found, latest)};
  if (found == latest)
    return;
  transaction upgrade{db, access::write};
  for (size_t step = found; step < latest; ++step)
    db.script(wanted.migrations[step]);
  db.execute("INSERT INTO store_version VALUES ($1)", {latest});
  upgrade.commit();
}

} // namespace

transaction::transaction(connection& db, access mode) : db_{&db} {
  db.begin(mode);
}

transaction::~transaction() {
  if (db_ != nullptr)
    db_->roll_back();
}

void transaction::commit() {
  db_->commit();
  db_ = nullptr;
}

std::unique_ptr<connection> engine::open(const store& wanted) const {
  if (wanted.name.empty() ||
      wanted.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
    throw failure{failure::cause::other, "a store's name may hold only a-z, 0-9 and _"};
  return connect(wanted, [&](connection& db) { migrate(db, wanted); });
}

} // namespace graph_os::storage
