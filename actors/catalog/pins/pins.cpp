#include "actors/catalog/pins/pins.hpp"

#include <algorithm>
#include <map>

#include "actors/storage/pipeline.hpp"

namespace graph_os {
namespace {

using standing = pin_verdict::standing;

/// The definitions have a table of their own, so that a start reads the fingerprints alone.
const storage::store pins_schema{.name = "pins",
                                 .migrations = {R"(
  CREATE TABLE pinned_servers (server TEXT PRIMARY KEY, acceptances BIGINT NOT NULL);
  CREATE TABLE pins (
    server TEXT NOT NULL, tool BYTEA NOT NULL,
    fingerprint TEXT NOT NULL, read_only BIGINT NOT NULL,
    seen_fingerprint TEXT NOT NULL, seen_read_only BIGINT NOT NULL,
    PRIMARY KEY (server, tool));
  CREATE TABLE pinned_definitions (
    server TEXT NOT NULL, fingerprint TEXT NOT NULL, definition TEXT NOT NULL,
    PRIMARY KEY (server, fingerprint));
)"},
                                 .sync_on_commit = false,
                                 .cache_kib = 128};

struct stored_pin {
  std::string fingerprint;
  bool read_only = false;
  std::string seen_fingerprint;

  bool operator==(const stored_pin&) const = default;
};

std::optional<int64_t> read_acceptances(storage::connection& db, const std::string& server) {
  auto found = db.query("SELECT acceptances FROM pinned_servers WHERE server = $1", {server});
  return found->next() ? std::optional{found->integer(0)} : std::nullopt;
}

void drop_unused_definition(storage::connection& db, const std::string& server,
                            std::string_view fingerprint) {
  db.execute("DELETE FROM pinned_definitions WHERE server = $1 AND fingerprint = $2",
             {server, fingerprint});
}

/// One comparison of a listing with what is stored.
class comparison {
public:
  comparison(storage::connection& db, const std::string& server, std::span<const sighting> tools,
             bool strict)
      : server_{server} {
    auto acceptances = read_acceptances(db, server);
    first_listing_ = !acceptances;
    review.acceptances = acceptances.value_or(0);
    auto rows = db.query(
        "SELECT tool, fingerprint, read_only, seen_fingerprint FROM pins WHERE server = $1",
        {server});
    while (rows->next())
      stored_.emplace(rows->bytes(0), stored_pin{std::string{rows->text(1)}, rows->integer(2) != 0,
                                                 std::string{rows->text(3)}});
    for (const auto& tool : tools)
      review.verdicts.push_back(judge(tool, strict && !first_listing_));
  }

  bool has_changes() const { return first_listing_ || !changes_.empty(); }

  void save(storage::connection& db) const {
    db.execute("INSERT INTO pinned_servers VALUES ($1, 0) ON CONFLICT DO NOTHING", {server_});
    for (const auto& [tool, before, after] : changes_) {
      if (before.seen_fingerprint != before.fingerprint)
        drop_unused_definition(db, server_, before.seen_fingerprint);
      storage::send(db, "INSERT INTO pinned_definitions VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                    {server_, tool->fingerprint, tool->definition});
      storage::send(
          db,
          "INSERT INTO pins VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (server, tool) DO UPDATE "
          "SET fingerprint = $3, read_only = $4, seen_fingerprint = $5, seen_read_only = $6",
          {server_, storage::blob{tool->tool}, after.fingerprint, after.read_only,
           after.seen_fingerprint, tool->read_only});
    }
  }

  pin_review review;

private:
  struct change {
    const sighting* tool;
    stored_pin before;
    stored_pin after;
  };

  pin_verdict judge(const sighting& tool, bool hold_new) {
    auto known = stored_.find(tool.tool);
    auto before = known != stored_.end() ? known->second : stored_pin{.read_only = true};
    if (known == stored_.end() && stored_.size() + added_++ >= pin_store::max_pins_per_server)
      return {.state = standing::added};
    stored_pin after{before.fingerprint, before.read_only && tool.read_only,
                     std::string{tool.fingerprint}};
    if (after.fingerprint.empty() && !hold_new)
      after.fingerprint = tool.fingerprint;
    if (after != before)
      changes_.push_back({&tool, before, after});
    auto state = after.fingerprint.empty() ? standing::added : standing::changed;
    return {after.fingerprint == tool.fingerprint ? standing::pinned : state, after.read_only,
            !first_listing_ && before.seen_fingerprint != tool.fingerprint,
            before.seen_fingerprint};
  }

  const std::string& server_;
  bool first_listing_ = false;
  std::map<std::string, stored_pin, std::less<>> stored_;
  std::vector<change> changes_;
  size_t added_ = 0;
};

} // namespace

std::string describe_change(std::string_view before, std::string_view after) {
  return fmt::format("{} -> {}", before.empty() ? "none" : before, after);
}

storage::store pin_store::schema() {
  return pins_schema;
}

template <class F>
auto pin_store::with_database(F work) {
  std::lock_guard lock{mutex_};
  auto result = storage::attempt([&] {
    if (!db_)
      db_ = engine_->open(pins_schema);
    return work(*db_);
  });
  if (!result)
    db_.reset();
  return result;
}

expected<pin_review> pin_store::review(const std::string& server, std::span<const sighting> tools,
                                       bool strict) {
  return with_database([&](storage::connection& db) {
    std::optional<storage::transaction> reading{std::in_place, db, storage::access::read};
    comparison first{db, server, tools, strict};
    reading.reset();
    if (!first.has_changes())
      return first.review;
    // Another process may have recorded the same change meanwhile.
    auto saved = storage::attempt([&] {
      storage::transaction writing{db, storage::access::write};
      comparison again{db, server, tools, strict};
      again.save(db);
      writing.commit();
      return again.review;
    });
    if (!saved)
      first.review.unsaved = saved.error().message;
    return saved.value_or(first.review);
  });
}

expected<int64_t> pin_store::acceptances(const std::string& server) {
  return with_database(
      [&](storage::connection& db) { return read_acceptances(db, server).value_or(0); });
}

expected<std::vector<pin>> pin_store::list() {
  return with_database([&](storage::connection& db) {
    std::vector<pin> pins;
    auto rows = db.query(R"(
      SELECT p.server, p.tool, p.fingerprint, pinned.definition, p.seen_fingerprint,
             seen.definition, p.seen_read_only - p.read_only
      FROM pins p
      LEFT JOIN pinned_definitions pinned
        ON pinned.server = p.server AND pinned.fingerprint = p.fingerprint
      LEFT JOIN pinned_definitions seen
        ON seen.server = p.server AND seen.fingerprint = p.seen_fingerprint
      ORDER BY p.server, p.tool)");
    auto text = [&](int column) { return std::string{rows->text(column)}; };
    while (rows->next())
      pins.push_back({text(0), std::string{rows->bytes(1)}, text(2), text(3), text(4), text(5),
                      rows->integer(6) > 0});
    return pins;
  });
}

expected<void> pin_store::accept(const pin& seen) {
  auto accepted = with_database([&](storage::connection& db) {
    storage::transaction writing{db, storage::access::write};
    if (db.execute("UPDATE pins SET fingerprint = seen_fingerprint, read_only = seen_read_only "
                   "WHERE server = $1 AND tool = $2 AND seen_fingerprint = $3",
                   {seen.server, storage::blob{seen.tool}, seen.seen_fingerprint}) == 0)
      return false;
    if (seen.fingerprint != seen.seen_fingerprint)
      drop_unused_definition(db, seen.server, seen.fingerprint);
    db.execute("UPDATE pinned_servers SET acceptances = acceptances + 1 WHERE server = $1",
               {seen.server});
    writing.commit();
    return true;
  });
  if (!accepted)
    return fail(accepted.error());
  if (!*accepted)
    return fail("{} of {} has changed again; look at the new difference", seen.tool, seen.server);
  return {};
}

} // namespace graph_os
