#include "actors/approvals/ledger.hpp"

#include "config/base/crypto.hpp"
#include "config/secrets/mask.hpp"

namespace graph_os::approvals {
namespace {

using storage::to_column;

/// A listing carries arguments up to this size each, and up to the second in all.
constexpr int64_t most_listed_bytes = 256 << 10;
constexpr size_t most_listing_bytes = 8 << 20;

// Arguments have a table of their own, so that a decision does not rewrite megabytes.
constexpr const char* approval_tables = R"(
CREATE TABLE approvals (
  id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, state TEXT NOT NULL, decided_by TEXT,
  owner TEXT NOT NULL, issuer TEXT NOT NULL, subject TEXT NOT NULL, username TEXT NOT NULL,
  client_id TEXT NOT NULL, holder TEXT NOT NULL, tool TEXT NOT NULL, server TEXT NOT NULL,
  own_name TEXT NOT NULL, fingerprint TEXT NOT NULL, waivable BIGINT NOT NULL,
  bytes BIGINT NOT NULL, requested BIGINT NOT NULL, expires BIGINT NOT NULL, decided BIGINT);
CREATE INDEX approvals_by_owner ON approvals (owner, bytes);
CREATE INDEX approvals_by_expiry ON approvals (expires);
CREATE TABLE approval_arguments (
  id TEXT PRIMARY KEY REFERENCES approvals ON DELETE CASCADE, arguments TEXT NOT NULL);
CREATE TABLE remembered (
  owner TEXT NOT NULL, holder TEXT NOT NULL, tool TEXT NOT NULL, fingerprint TEXT NOT NULL,
  approval_id TEXT NOT NULL, decided_by TEXT NOT NULL, expires BIGINT NOT NULL,
  PRIMARY KEY (owner, holder, tool, fingerprint));
CREATE INDEX remembered_by_expiry ON remembered (expires);
)";

std::string remembering(std::string_view row) {
  return fmt::format(
      "INSERT INTO remembered {} ON CONFLICT (owner, holder, tool, fingerprint) DO "
      "UPDATE SET approval_id = excluded.approval_id, "
      "decided_by = excluded.decided_by, expires = excluded.expires",
      row);
}

pending_approval to_pending(const storage::cursor& row) {
  auto text = [&](int column) { return std::string{row.text(column)}; };
  return {.id = text(0),
          .owner = {text(1), text(2)},
          .username = text(3),
          .client_id = text(4),
          .tool = text(5),
          .server = text(6),
          .own_name = text(7),
          .arguments_bytes = static_cast<size_t>(row.integer(8)),
          .requested = storage::to_timestamp(row.integer(9)),
          .expires = storage::to_timestamp(row.integer(10)),
          .waivable = row.integer(11) != 0};
}

} // namespace

storage::store ledger::schema() {
  return {"approvals", {approval_tables}};
}

ledger::ledger(storage::engine_ptr engine, limits most)
    : db_{std::move(engine), schema()}, most_{most} {}

consent ledger::take(const proposed_call& call, timestamp now) {
  consent decided;
  consent remembered;
  for (auto row = db_->query(
           "SELECT state, id, decided_by, decided FROM approvals WHERE digest = $1 AND owner = $2 "
           "AND "
           "state <> 'pending' AND expires > $3 UNION ALL "
           "SELECT 'remembered', approval_id, decided_by, 0 FROM remembered WHERE owner = $2 AND "
           "holder = $4 AND tool = $5 AND fingerprint = $6 AND expires > $3",
           {call.digest, call.caller->who.key, to_column(now), call.holder, call.tool,
            call.fingerprint});
       row->next();) {
    auto state = row->text(0) == "approved" ? confirmation::confirmed
                 : row->text(0) == "denied" ? confirmation::declined
                                            : confirmation::remembered;
    auto& found = state == confirmation::remembered ? remembered : decided;
    found = {state, std::string{row->text(1)}, "", storage::to_timestamp(row->integer(3))};
    if (state != confirmation::declined)
      found.approved_by = row->text(2);
  }
  // Whoever deletes the row has the decision.
  if (decided.state != confirmation::pending &&
      db_->execute("DELETE FROM approvals WHERE id = $1 AND state = $2",
                   {decided.approval_id,
                    decided.state == confirmation::confirmed ? "approved" : "denied"}) == 1)
    return decided;
  return call.waivable ? remembered : consent{};
}

expected<std::string> ledger::request(const proposed_call& call, timestamp now) {
  storage::transaction change{*db_, storage::access::write};
  forget_lapsed(now);
  std::string id;
  if (auto row = db_->query("SELECT id FROM approvals WHERE digest = $1", {call.digest});
      row->next())
    id = row->text(0);
  if (!id.empty()) {
    db_->execute(
        "UPDATE approvals SET holder = $2, expires = $3 WHERE id = $1 AND "
        "state = 'pending'",
        {id, call.holder, to_column(now + call.lifetime)});
    change.commit();
    return id;
  }
  std::string arguments{call.arguments.empty() ? "{}" : call.arguments.text()};
  config::known_secrets().apply_to_json(arguments);
  const auto& from = *call.caller;
  if (auto room = check_room(from.who, std::ssize(arguments)); !room)
    return fail(room.error());
  id = random_id(8);
  db_->execute(
      "INSERT INTO approvals VALUES ($1, $2, 'pending', NULL, $3, $4, $5, $6, $7, $8, $9, "
      "$10, $11, $12, $13, $14, $15, $16, NULL)",
      {id, call.digest, from.who.key, from.who.issuer, from.who.subject, from.username,
       from.client_id, call.holder, call.tool, call.server, call.own_name, call.fingerprint,
       call.waivable, arguments.size(), to_column(now), to_column(now + call.lifetime)});
  db_->execute("INSERT INTO approval_arguments VALUES ($1, $2)", {id, arguments});
  change.commit();
  return id;
}

expected<void> ledger::check_room(const principal& owner, int64_t bytes) {
  auto own = db_->query("SELECT count(*), coalesce(sum(bytes), 0) FROM approvals WHERE owner = $1",
                        {owner.key});
  auto all = db_->query("SELECT count(*), coalesce(sum(bytes), 0) FROM approvals");
  own->next();
  all->next();
  // A single call always has room, however large MCP_MAX_REQUEST_BYTES lets it be.
  auto full = [bytes](const storage::cursor& held, int64_t most_calls, int64_t most_bytes) {
    return held.integer(0) >= most_calls ||
           (held.integer(0) > 0 && held.integer(1) + bytes > most_bytes);
  };
  bool own_full = full(*own, most_.calls_per_principal, most_.bytes_per_principal);
  if (own_full || full(*all, most_.calls, most_.bytes))
    return fail("too many {}calls wait for approval already; each lapses after 10 minutes",
                own_full ? "of your " : "");
  return {};
}

void ledger::spend(const proposed_call& call, bool remember, timestamp now) {
  const auto& owner = call.caller->who;
  db_->execute("DELETE FROM approvals WHERE digest = $1", {call.digest});
  if (!remember || !call.waivable)
    return;
  forget_lapsed(now);
  db_->execute(remembering("VALUES ($1, $2, $3, $4, '', $5, $6)"),
               {owner.key, call.holder, call.tool, call.fingerprint, owner.subject,
                to_column(now + remembered_lifetime)});
}

std::vector<pending_approval> ledger::pending(const caller& reviewer, std::string_view id,
                                              timestamp now) {
  std::vector<pending_approval> found;
  if (!reviewer.local && !reviewer.scopes.has(scope::approve))
    return found;
  bool everyones = reviewer.local || reviewer.scopes.has(scope::admin);
  storage::transaction snapshot{*db_, storage::access::read};
  for (auto row = db_->query(
           "SELECT id, issuer, subject, username, client_id, tool, server, own_name, bytes, "
           "requested, expires, waivable FROM approvals WHERE state = 'pending' AND expires > $1 "
           "AND ($2 = '' OR owner = $2) AND ($3 = '' OR id = $3) ORDER BY requested DESC, id",
           {to_column(now), everyones ? "" : reviewer.who.key, id});
       row->next();)
    found.push_back(to_pending(*row));
  size_t carried = 0;
  for (auto& one : found) {
    if (id.empty() && (one.arguments_bytes > most_listed_bytes || carried > most_listing_bytes))
      continue;
    carried += one.arguments_bytes;
    if (auto row = db_->query("SELECT arguments FROM approval_arguments WHERE id = $1", {one.id});
        row->next())
      one.arguments = row->text(0);
  }
  return found;
}

bool ledger::decide(std::string_view id, const decision& made, timestamp now,
                    std::string_view digest) {
  storage::transaction change{*db_, storage::access::write};
  if (db_->execute("UPDATE approvals SET state = $2, decided_by = $3, decided = $5, "
                   "expires = CASE WHEN expires > $4 THEN expires ELSE $4 END WHERE id = $1 "
                   "AND state = 'pending' AND expires > $5 AND ($6 = '' OR digest = $6)",
                   {id, made.approve ? "approved" : "denied", made.by,
                    to_column(now + consent_lifetime), to_column(now), digest}) == 0)
    return false;
  if (made.approve && made.remember)
    db_->execute(remembering("SELECT owner, holder, tool, fingerprint, id, decided_by, $2 FROM "
                             "approvals WHERE id = $1 AND waivable = 1"),
                 {id, to_column(now + remembered_lifetime)});
  change.commit();
  return true;
}

void ledger::reopen(std::string_view id) {
  storage::transaction change{*db_, storage::access::write};
  db_->execute("UPDATE approvals SET state = 'pending', decided_by = NULL WHERE id = $1", {id});
  db_->execute("DELETE FROM remembered WHERE approval_id = $1", {id});
  change.commit();
}

void ledger::forget_lapsed(timestamp now) {
  db_->execute("DELETE FROM approvals WHERE expires <= $1", {to_column(now)});
  db_->execute("DELETE FROM remembered WHERE expires <= $1", {to_column(now)});
}

} // namespace graph_os::approvals
