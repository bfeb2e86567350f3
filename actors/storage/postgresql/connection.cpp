#include "actors/storage/postgresql/connection.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "config/base/text.hpp"

namespace graph_os::storage::postgresql {
namespace {

using namespace std::chrono_literals;

constexpr int first_batch_rows = 128;
constexpr size_t max_batch_rows = 4096;
constexpr size_t batch_bytes = 1 << 20;
constexpr auto longest_statement = 60s;
constexpr std::chrono::milliseconds usual_pool_wait = 10s;
constexpr size_t statements_before_replanning = 1024;
constexpr size_t max_schema_bytes = 63;

/// For statements that name no table, and so need be prepared only once for all stores.
constexpr std::string_view any_store = "*";

bool only_reads(std::string_view sql) {
  sql = trim(sql);
  const auto has = [&](std::string_view word) { return sql.contains(word); };
  return sql.starts_with("SELECT") ||
         (sql.starts_with("WITH") && !has("INSERT") && !has("UPDATE") && !has("DELETE"));
}

/// Gives each TEXT column the order of its bytes, as in SQLite, whatever the database's locale.
std::string with_byte_order(std::string_view sql) {
  constexpr std::string_view type = " TEXT";
  std::string changed;
  for (size_t at = 0; (at = sql.find(type)) != sql.npos;) {
    const bool cast = sql.substr(0, at).ends_with(" AS");
    changed += sql.substr(0, at + type.size());
    sql.remove_prefix(at + type.size());
    if (!cast && (sql.empty() || sql.find_first_of(" \n,);") == 0))
      changed += " COLLATE \"C\"";
  }
  return changed.append(sql);
}

} // namespace

/// Most queries have few rows, and take one round trip. One that proves to have more starts again
/// as a cursor of the server, before any row has been used, and is read a batch at a time.
class pooled_connection::batched_cursor final : public cursor {
public:
  batched_cursor(pooled_connection& db, statement wanted) : db_{db}, wanted_{std::move(wanted)} {}

  bool next() override {
    decoded_.clear();
    if (!std::exchange(started_, true))
      start();
    else if (row_ + 1 == batch_.size() && more_)
      fetch();
    row_ = std::min(row_ + 1, batch_.size());
    return row_ < batch_.size();
  }

  bool is_null(int column) const override { return batch_.is_null(row_, column); }
  int64_t integer(int column) const override { return batch_.integer(row_, column); }
  double real(int column) const override { return batch_.real(row_, column); }
  std::string_view text(int column) const override { return bytes(column); }
  std::string_view bytes(int column) const override {
    return batch_.bytes(row_, column, decoded_[column]);
  }

private:
  void start() {
    if (!only_reads(wanted_.sql)) {
      batch_ = db_.run(wanted_);
      return;
    }
    const std::string sql = std::move(wanted_.sql);
    wanted_.sql = fmt::format("SELECT * FROM ({}) AS found LIMIT {}", sql, first_batch_rows + 1);
    batch_ = db_.run(wanted_);
    if (batch_.size() <= first_batch_rows)
      return;
    if (!db_.transaction_)
      own_ = db_.start(access::read, nullptr);
    source_ = own_ ? own_ : db_.transaction_;
    name_ = fmt::format("c{}", ++db_.cursors_made_);
    wanted_.sql = fmt::format("DECLARE {} NO SCROLL CURSOR FOR {}", name_, sql);
    source_.lock()->send(wanted_);
    fetch();
  }

  void fetch() {
    const lease source = source_.lock();
    if (!source)
      throw failure{failure::cause::other, "storage: a query has outlived its transaction"};
    const size_t had = batch_.size();
    const size_t count = std::clamp<size_t>(had * batch_bytes / PQresultMemorySize(batch_.get()), 1,
                                            std::min(8 * had, max_batch_rows));
    batch_ = result{};
    row_ = -1;
    more_ = false;
    batch_ = source->run({fmt::format("FETCH {} FROM {}", count, name_)}, db_.patience_);
    more_ = std::cmp_equal(batch_.size(), count);
  }

  void close() noexcept override {
    // While an exception unwinds, the transaction is about to end, and its cursors with it.
    if (const lease source = source_.lock(); source && !own_ && std::uncaught_exceptions() == 0)
      std::ignore = attempt([&] { source->send({"CLOSE " + name_}); });
    delete this;
  }

  pooled_connection& db_;
  statement wanted_;
  result batch_;
  int row_ = -1;
  bool started_ = false;
  bool more_ = false;
  mutable std::map<int, std::string> decoded_;

  /// Outside a transaction, a cursor of the server needs one of its own.
  lease own_;
  std::weak_ptr<session> source_;
  std::string name_;
};

std::string schema_of(const std::string& store_name) {
  std::string schema = "graph_os_" + store_name;
  // The server would cut it short without a word.
  if (schema.size() > max_schema_bytes)
    throw failure{failure::cause::other, "storage: a store's name is too long"};
  return schema;
}

statement find_schema(const std::string& schema) {
  return {"SELECT count(*) FROM pg_namespace WHERE nspname = $1::name", {schema}};
}

pooled_connection::pooled_connection(std::shared_ptr<pool> sessions, const store& wanted)
    : sessions_{std::move(sessions)},
      schema_{schema_of(wanted.name)},
      kind_{wanted.name.substr(0, wanted.name.find('_'))},
      busy_timeout_{std::max(wanted.busy_timeout, 1ms)},
      write_lock_{lock_key("write", wanted.name)},
      patience_{.silence = busy_timeout_ + longest_statement} {}

/// Lasts until the transaction ends, so that a session carries nothing from store to store.
void pooled_connection::enter_store(session& with) const {
  with.send({"SELECT set_config('search_path', $1, true), set_config('lock_timeout', $2, true)",
             {schema_, std::to_string(busy_timeout_.count())}},
            any_store);
}

/// A store's writers queue here as they would for its lock, and so for as long.
lease pooled_connection::borrow(const std::function<void(session&)>& opening) const {
  return sessions_->borrow(kind_, std::max(usual_pool_wait, busy_timeout_), opening);
}

lease pooled_connection::start(access mode, const statement* lock) const {
  return borrow([&](session& with) {
    // A writer's statements must see what was committed while it waited for the lock.
    with.send({mode == access::write ? "BEGIN ISOLATION LEVEL READ COMMITTED"
                                     : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"},
              any_store);
    enter_store(with);
    // A process that is frozen must not keep the others out for good.
    if (mode == access::write)
      with.send({"SET LOCAL idle_in_transaction_session_timeout = '60s'"}, any_store);
    if (lock != nullptr)
      with.send(*lock, any_store);
    with.settle(patience_);
  });
}

void pooled_connection::finish(session& with) const {
  if (with.hung_up())
    throw session_lost{"the server has closed it"};
  try {
    const result reply = with.run({"COMMIT"}, {.silence = patience_.silence}, any_store);
    if (std::string_view{PQcmdStatus(reply.get())} != "COMMIT")
      throw failure{failure::cause::other, "storage: a statement of the transaction had failed"};
  } catch (const session_lost& cause) {
    throw unknown_outcome{cause.what()};
  }
}

void pooled_connection::queue(const statement& next) {
  // A long transaction may have grown its tables far beyond what its plans were made for.
  if (mode_ == access::write) {
    ++statements_;
    if (statements_ >= statements_before_replanning && std::has_single_bit(statements_))
      transaction_->send({"DISCARD PLANS"}, any_store);
  }
  transaction_->send(next, schema_);
}

result pooled_connection::run(const statement& next) {
  if (transaction_) {
    queue(next);
    return transaction_->settle(patience_);
  }
  result reply;
  if (only_reads(next.sql)) {
    borrow([&](session& with) {
      enter_store(with);
      reply = with.run(next, patience_, schema_);
    });
    return reply;
  }
  const statement lock{"SELECT pg_advisory_xact_lock_shared($1)", {write_lock_}};
  const lease alone = start(access::write, &lock);
  reply = alone->run(next, patience_, schema_);
  finish(*alone);
  return reply;
}

rows pooled_connection::query(std::string_view sql, std::span<const parameter> values) {
  return rows{new batched_cursor{*this, {std::string{sql}, values}}};
}

int64_t pooled_connection::execute(std::string_view sql, std::span<const parameter> values) {
  return run({std::string{sql}, values}).changed();
}

void pooled_connection::send(std::string_view sql, std::span<const parameter> values) {
  if (transaction_ && !transaction_->backlogged())
    queue({std::string{sql}, values});
  else
    execute(sql, values);
}

void pooled_connection::script(std::string_view sql) {
  std::optional<transaction> own;
  if (!transaction_)
    own.emplace(*this, access::write);
  transaction_->script(with_byte_order(sql), patience_);
  if (own)
    own->commit();
}

void pooled_connection::interrupt_when(std::function<bool()> stop) {
  // Such a writer has a time limit of its own, and may compute for long between statements.
  if (stop && transaction_ && mode_ == access::write)
    transaction_->send({"SET LOCAL idle_in_transaction_session_timeout = 0"}, any_store);
  patience_.stop = std::move(stop);
}

void pooled_connection::begin(access mode) {
  const statement lock{"SELECT pg_advisory_xact_lock($1)", {write_lock_}};
  if (opening_)
    return transaction_->send(lock, any_store);
  if (transaction_)
    throw failure{failure::cause::other, "storage: transactions do not nest"};
  transaction_ = start(mode, mode == access::write ? &lock : nullptr);
  mode_ = mode;
  statements_ = 0;
}

void pooled_connection::commit() {
  if (opening_)
    return;
  if (const lease ending = std::move(transaction_); mode_ == access::write)
    finish(*ending);
}

void pooled_connection::roll_back() noexcept {
  transaction_.reset();
}

void pooled_connection::open(const std::function<void(connection&)>& prepare) {
  transaction_ = start(access::write, nullptr);
  opening_ = true;
  // A migration, this process's or another's, takes as long as it takes.
  patience_.stop = [] { return false; };
  transaction_->send({"SET LOCAL lock_timeout = 0"}, any_store);
  transaction_->send({"SELECT pg_advisory_xact_lock($1)", {lock_key("open", schema_)}}, any_store);
  // IF NOT EXISTS would go by what the server had cached before the wait.
  if (run(find_schema(schema_)).integer(0, 0) == 0)
    script("CREATE SCHEMA " + schema_);
  prepare(*this);
  patience_.stop = {};
  opening_ = false;
  finish(*std::exchange(transaction_, nullptr));
}

} // namespace graph_os::storage::postgresql
