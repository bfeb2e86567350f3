#include "transports/http/replicas/roster.hpp"

#include <unordered_set>

#include "config/base/crypto.hpp"
#include "config/base/log.hpp"

namespace graph_os::http::replicas {
namespace {

using storage::to_column;

// A session's id is stored as its hash. The row of a replica that has gone stays for as long as its
// sessions may be adopted, and takes the rest with it, so no request has to renew a record.
constexpr const char* replica_tables = R"(
CREATE TABLE state_key (id BIGINT PRIMARY KEY, secret TEXT NOT NULL);
CREATE TABLE replicas (
  process TEXT PRIMARY KEY, url TEXT NOT NULL, pinned_keys TEXT NOT NULL, key_id TEXT NOT NULL,
  beat BIGINT NOT NULL, gone BIGINT);
CREATE TABLE sessions (
  id TEXT PRIMARY KEY, owner TEXT NOT NULL,
  home TEXT NOT NULL REFERENCES replicas ON DELETE CASCADE,
  moves BIGINT NOT NULL, record TEXT NOT NULL);
CREATE INDEX sessions_by_home ON sessions (home);
)";

storage::store replica_store() {
  return {"replicas", {replica_tables}};
}

std::string presence_name(const std::string& process) {
  return "replica-" + process;
}

} // namespace

std::string engine_key(const storage::engine& engine) {
  auto db = engine.open(replica_store());
  db->execute("INSERT INTO state_key VALUES (1, $1) ON CONFLICT (id) DO NOTHING", {random_id(32)});
  auto row = db->query("SELECT secret FROM state_key");
  if (!row->next())
    throw storage::failure{storage::failure::cause::other, "the sealing key was not kept"};
  return std::string{row->text(0)};
}

roster::roster(storage::engine_ptr engine, std::string key_id, duration idle_timeout)
    : engine_{std::move(engine)},
      db_{engine_, replica_store()},
      key_id_{std::move(key_id)},
      idle_timeout_{idle_timeout} {}

expected<void> roster::join(contact self, timestamp now) {
  self_ = std::move(self);
  auto presence = engine_->try_hold(presence_name(self_.process));
  if (!presence)
    return fail("another process has this replica's name; start it again");
  storage::transaction change{*db_, storage::access::write};
  std::vector<std::string> strangers;
  for (auto row = db_->query("SELECT process FROM replicas WHERE gone IS NULL AND key_id <> $1",
                             {key_id_});
       row->next();)
    strangers.emplace_back(row->text(0));
  for (const auto& process : strangers)
    if (!mark_if_dead(process, now))
      return fail(
          "STATE_KEY_REF: the running replica {} has another key. Give all replicas the same key, "
          "or none; to change it, stop them all first",
          process);
  enrol();
  change.commit();
  presence_ = std::move(presence);
  read_contacts();
  return {};
}

void roster::enrol() {
  db_->execute(
      "INSERT INTO replicas VALUES ($1, $2, $3, $4, 0, NULL) ON CONFLICT (process) DO UPDATE SET "
      "gone = NULL, beat = replicas.beat + 1",
      {self_.process, self_.url, self_.pinned_keys, key_id_});
}

void roster::beat(std::string pinned_keys, timestamp now) {
  if (!presence_)
    return;
  self_.pinned_keys = std::move(pinned_keys);
  if (db_->execute("UPDATE replicas SET beat = beat + 1, pinned_keys = $2 WHERE process = $1 AND "
                   "gone IS NULL",
                   {self_.process, self_.pinned_keys}) == 0)
    come_back();
  count_silences(now);
  db_->execute("DELETE FROM replicas WHERE gone <= $1", {to_column(now - idle_timeout_)});
  read_contacts();
}

// Adoptions are write transactions too, so none can slip between the two statements.
void roster::come_back() {
  storage::transaction change{*db_, storage::access::write};
  enrol();
  std::unordered_set<std::string> still_here;
  for (auto row = db_->query("SELECT id FROM sessions WHERE home = $1", {self_.process});
       row->next();)
    still_here.emplace(row->text(0));
  change.commit();
  log::warning("this replica was taken for dead, and is back");
  std::vector<std::string> lost;
  for (const auto& [id, one] : residents_)
    if (one.written && !unwritten_.contains(id) && !still_here.contains(sha256_hex(id)))
      lost.push_back(id);
  for (const auto& id : lost)
    lose(id);
}

void roster::count_silences(timestamp now) {
  std::map<std::string, silence> counted;
  for (auto row =
           db_->query("SELECT process, beat FROM replicas WHERE gone IS NULL AND process <> $1",
                      {self_.process});
       row->next();) {
    std::string process{row->text(0)};
    auto before = silences_.find(process);
    bool silent = before != silences_.end() && before->second.last_beat == row->integer(1);
    counted[process] = {row->integer(1), silent ? before->second.missed + 1 : 0};
  }
  silences_ = std::move(counted);
  for (const auto& [process, heard] : silences_)
    if (heard.missed >= most_missed_beats)
      mark_gone(process, now);
}

void roster::read_contacts() {
  auto found = std::make_shared<contact_list>();
  for (auto row = db_->query("SELECT process, url, pinned_keys FROM replicas WHERE gone IS NULL "
                             "AND process <> $1 AND key_id = $2",
                             {self_.process, key_id_});
       row->next();) {
    contact one{std::string{row->text(0)}, std::string{row->text(1)}, std::string{row->text(2)}};
    found->emplace(row->text(0), std::move(one));
  }
  contacts_ = std::move(found);
}

void roster::mark_gone(std::string_view process, timestamp now) {
  if (db_->execute("UPDATE replicas SET gone = $2 WHERE process = $1 AND gone IS NULL",
                   {process, to_column(now)}) == 1 &&
      process != self_.process)
    log::info("the replica {} has gone, and its sessions can be adopted", process);
}

// A restart of the engine frees every name for a moment, so this is never asked without a cause.
bool roster::mark_if_dead(const std::string& process, timestamp now) {
  bool dead = engine_->try_hold(presence_name(process)) != nullptr;
  if (dead)
    mark_gone(process, now);
  return dead;
}

void roster::leave(timestamp now) {
  auto presence = std::exchange(presence_, nullptr);
  flush();
  mark_gone(self_.process, now);
}

void roster::open(const std::string& id, std::string owner) {
  residents_.emplace(id, resident{std::move(owner)});
}

void roster::keep(const std::string& id, std::string record) {
  if (residents_.contains(id))
    unwritten_[id] = std::move(record);
}

void roster::close(const std::string& id) {
  auto ended = residents_.extract(id);
  if (ended && ended.mapped().written)
    unwritten_[id] = std::nullopt;
  else if (ended)
    unwritten_.erase(id);
}

void roster::flush() {
  for (; !unwritten_.empty(); unwritten_.erase(unwritten_.begin())) {
    const auto& [id, record] = *unwritten_.begin();
    if (!record) {
      db_->execute("DELETE FROM sessions WHERE id = $1", {sha256_hex(id)});
      continue;
    }
    auto& one = residents_.at(id);
    one.written = true;
    if (db_->execute("INSERT INTO sessions VALUES ($1, $2, $3, 0, $4) ON CONFLICT (id) DO UPDATE "
                     "SET record = excluded.record WHERE sessions.home = excluded.home",
                     {sha256_hex(id), one.owner, self_.process, *record}) == 0)
      lose(id);
  }
}

// A replica that is leaving lets the calls in flight finish.
void roster::lose(const std::string& id) {
  residents_.erase(id);
  if (presence_)
    moved_.push_back(id);
}

whereabouts roster::locate(const inquiry& wanted, timestamp now) {
  if (residents_.contains(wanted.session))
    return {};
  flush();
  if (!wanted.unreachable.empty())
    mark_if_dead(wanted.unreachable, now);
  // The second round finds whoever won the adoption.
  for (bool tried = false;; tried = true) {
    auto home = home_of(wanted);
    read_contacts();
    // A record that could not be written yet leaves its session with the replica that opened it.
    if (auto alive = contacts_->find(home.value_or(wanted.origin)); alive != contacts_->end())
      return {alive->second};
    if (!home || tried)
      return {};
    if (auto adopted = adopt(wanted, now))
      return {std::nullopt, std::move(adopted)};
  }
}

std::optional<std::string> roster::home_of(const inquiry& wanted) {
  if (wanted.session.empty())
    return std::nullopt;
  auto row = db_->query("SELECT home FROM sessions WHERE id = $1 AND owner = $2",
                        {sha256_hex(wanted.session), wanted.owner});
  return row->next() ? std::optional{std::string{row->text(0)}} : std::nullopt;
}

std::optional<stored_session> roster::adopt(const inquiry& wanted, timestamp now) {
  if (!presence_)
    throw storage::failure{storage::failure::cause::other, "this replica is not in service"};
  storage::transaction change{*db_, storage::access::write};
  std::optional<stored_session> adopted;
  // The home is this replica already when the answer to an earlier commit was lost.
  if (auto row = db_->query(
          "UPDATE sessions SET home = $2, moves = moves + 1 WHERE id = $1 AND (home = $2 OR home "
          "IN (SELECT process FROM replicas WHERE gone > $3)) RETURNING record, moves",
          {sha256_hex(wanted.session), self_.process, to_column(now - idle_timeout_)});
      row->next())
    adopted = stored_session{std::string{row->text(0)}, static_cast<uint64_t>(row->integer(1))};
  change.commit();
  if (adopted)
    residents_.emplace(wanted.session, resident{wanted.owner, true});
  return adopted;
}

} // namespace graph_os::http::replicas
