#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>
#include <cstdlib>
#include <map>
#include <utility>

#include "actors/storage/sqlite_reader.hpp"
#include "config/base/crypto.hpp"
#include "config/base/files.hpp"

namespace graph_os::storage {
namespace {

constexpr size_t max_cached_statements = 256;
constexpr int steps_between_interrupt_checks = 10'000;

failure::cause cause_of(int code) {
  switch (code) {
    case SQLITE_BUSY:
      return failure::cause::busy;
    case SQLITE_CONSTRAINT:
      return failure::cause::constraint;
    case SQLITE_INTERRUPT:
      return failure::cause::interrupted;
    default:
      return failure::cause::other;
  }
}

void check(sqlite3* db, int code) {
  if (code == SQLITE_BUSY)
    throw failure{cause_of(code), "storage: another writer holds the store; try again"};
  if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE)
    throw failure{cause_of(code), fmt::format("storage: {}", sqlite3_errmsg(db))};
}

/// Binds one value. SQLite reads a null pointer as NULL, so empty text gets a real one.
struct binder {
  sqlite3_stmt* statement;
  int slot;
  sqlite3_destructor_type lifetime;

  static const char* start(std::string_view data) { return data.empty() ? "" : data.data(); }

  int operator()(std::nullptr_t) const { return sqlite3_bind_null(statement, slot); }
  int operator()(int64_t number) const { return sqlite3_bind_int64(statement, slot, number); }
  int operator()(double number) const { return sqlite3_bind_double(statement, slot, number); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, slot, start(text), text.size(), lifetime, SQLITE_UTF8);
  }
  int operator()(blob data) const {
    return sqlite3_bind_blob64(statement, slot, start(data.bytes), data.bytes.size(), lifetime);
  }
};

class sqlite_statement final : public cursor {
public:
  sqlite_statement(sqlite3* db, std::string_view sql) : db_{db} {
    check(db, sqlite3_prepare_v3(db, sql.data(), static_cast<int>(sql.size()),
                                 SQLITE_PREPARE_PERSISTENT, &statement_, nullptr));
    // To SQLite `$2` is a name, and its slot is the order of first use.
    for (int slot = 1; slot <= sqlite3_bind_parameter_count(statement_); ++slot) {
      const char* name = sqlite3_bind_parameter_name(statement_, slot);
      positions_.push_back(name != nullptr ? std::strtoul(name + 1, nullptr, 10) : 0);
    }
  }
  sqlite_statement(const sqlite_statement&) = delete;
  sqlite_statement& operator=(const sqlite_statement&) = delete;
  ~sqlite_statement() { sqlite3_finalize(statement_); }

  bool in_use() const { return in_use_; }

  rows start(std::span<const parameter> values, sqlite3_destructor_type lifetime) {
    rows result{this};
    in_use_ = true;
    done_ = false;
    int slot = 0;
    for (size_t position : positions_) {
      if (position == 0 || position > values.size())
        throw failure{failure::cause::other, "storage: a parameter has no value"};
      check(db_, std::visit(binder{statement_, ++slot, lifetime}, values[position - 1].value));
    }
    return result;
  }

  bool next() override {
    // A step past the end would run the statement again.
    if (done_)
      return false;
    const int code = sqlite3_step(statement_);
    done_ = code != SQLITE_ROW;
    check(db_, code);
    return !done_;
  }

  bool is_null(int column) const override {
    return sqlite3_column_type(statement_, column) == SQLITE_NULL;
  }
  int64_t integer(int column) const override { return sqlite3_column_int64(statement_, column); }
  double real(int column) const override { return sqlite3_column_double(statement_, column); }
  std::string_view text(int column) const override { return bytes(column); }
  std::string_view bytes(int column) const override {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }

private:
  void close() noexcept override {
    sqlite3_reset(statement_);
    sqlite3_clear_bindings(statement_);
    in_use_ = false;
  }

  sqlite3* db_;
  sqlite3_stmt* statement_ = nullptr;
  std::vector<size_t> positions_;
  bool in_use_ = false;
  bool done_ = false;
};

class sqlite_connection final : public connection {
public:
  sqlite_connection(const std::string& file, int mode) {
    sqlite3* db = nullptr;
    const int code = sqlite3_open_v2(file.c_str(), &db, mode | SQLITE_OPEN_NOMUTEX, nullptr);
    db_.reset(db);
    check(db, code);
  }

  sqlite_connection(const std::filesystem::path& file, const store& wanted)
      : sqlite_connection{file.string(), SQLITE_OPEN_READWRITE} {
    sqlite3_busy_timeout(db_.get(), static_cast<int>(wanted.busy_timeout.count()));
    script(
        fmt::format("PRAGMA journal_mode = WAL; PRAGMA synchronous = {}; PRAGMA cache_size = -{};"
                    "PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 16777216",
                    wanted.sync_on_commit ? "FULL" : "NORMAL", wanted.cache_kib));
    most_log_pages_ = wanted.log_pages;
    sqlite3_wal_hook(db_.get(), after_commit, this);
  }

  rows query(std::string_view sql, std::span<const parameter> values) override {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
    return prepared(sql).start(values, SQLITE_TRANSIENT);
  }

  int64_t execute(std::string_view sql, std::span<const parameter> values) override {
    const rows running = prepared(sql).start(values, SQLITE_STATIC);
    while (running->next()) {
    }
    return sqlite3_changes64(db_.get());
  }

  void script(std::string_view sql) override {
    check(db_.get(), sqlite3_exec(db_.get(), std::string{sql}.c_str(), nullptr, nullptr, nullptr));
  }

  void interrupt_when(std::function<bool()> stop) override {
    stop_ = std::move(stop);
    const auto ask = [](void* self) {
      return static_cast<sqlite_connection*>(self)->stop_() ? 1 : 0;
    };
    sqlite3_progress_handler(db_.get(), stop_ ? steps_between_interrupt_checks : 0, ask, this);
  }

  dialect speaks() const override { return dialect::sqlite; }

private:
  /// Before SQLite 3.51.3, a commit during another connection's checkpoint can lose pages. So the
  /// write lock is held meanwhile, by a second connection, as a checkpoint allows no transaction.
  static int after_commit(void* self, sqlite3* db, const char* name, int log_pages) noexcept try {
    auto& own = *static_cast<sqlite_connection*>(self);
    if (log_pages < own.most_log_pages_)
      return SQLITE_OK;
    auto& guard = own.checkpoint_guard_;
    if (!guard)
      guard = std::make_unique<sqlite_connection>(std::string{sqlite3_db_filename(db, name)},
                                                  SQLITE_OPEN_READWRITE);
    const transaction no_other_writer{*guard, access::write};
    sqlite3_wal_checkpoint(db, name);
    return SQLITE_OK;
  } catch (const std::exception&) {
    // The commit stands. Whoever holds the lock makes the checkpoint after its own.
    return SQLITE_OK;
  }

  void begin(access mode) override {
    execute(mode == access::write ? "BEGIN IMMEDIATE" : "BEGIN", {});
  }

  void commit() override { execute("COMMIT", {}); }

  /// Fails only when SQLite has already rolled back.
  void roll_back() noexcept override {
    sqlite3_exec(db_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }

  /// The same SQL may be running already, further up a recursion; it then gets another copy.
  sqlite_statement& prepared(std::string_view sql) {
    for (auto at = cache_.lower_bound(sql); at != cache_.end() && at->first == sql; ++at)
      if (!at->second->in_use())
        return *at->second;
    if (cache_.size() >= max_cached_statements)
      std::erase_if(cache_, [](const auto& entry) { return !entry.second->in_use(); });
    return *cache_.emplace(sql, std::make_unique<sqlite_statement>(db_.get(), sql))->second;
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> db_{nullptr, sqlite3_close_v2};
  std::multimap<std::string, std::unique_ptr<sqlite_statement>, std::less<>> cache_;
  std::function<bool()> stop_;
  int most_log_pages_ = 0;
  std::unique_ptr<sqlite_connection> checkpoint_guard_;
};

class sqlite_folder final : public engine {
public:
  explicit sqlite_folder(std::string folder) : folder_{std::move(folder)} {}

  bool has_store(const std::string& name) const override {
    std::error_code unknown;
    return std::filesystem::exists(folder_ / (name + ".db"), unknown) || unknown;
  }

  std::shared_ptr<void> try_hold(const std::string& name) const override {
    auto file = folder_ / (name + ".held");
    descriptor opened{::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)};
    if (!opened)
      throw failure{failure::cause::other, fmt::format("storage: cannot use the state folder: {}",
                                                       system_error().message)};
    if (::flock(opened.get(), LOCK_EX | LOCK_NB) != 0)
      return nullptr;
    return std::shared_ptr<descriptor>{new descriptor{std::move(opened)}, [file](descriptor* held) {
                                         ::unlink(file.c_str());
                                         delete held;
                                       }};
  }

  dialect speaks() const override { return dialect::sqlite; }

private:
  std::unique_ptr<connection> connect(
      const store& wanted, const std::function<void(connection&)>& prepare) const override {
    // Besides migrations, the lock covers the switch to WAL, which ignores the busy timeout.
    const auto lock = make_private_folder(folder_).and_then(
        [&] { return lock_file(folder_ / (wanted.name + ".lock")); });
    if (!lock)
      throw failure{failure::cause::other,
                    fmt::format("storage: cannot use the state folder: {}", lock.error().message)};
    // SQLite would make the file readable by all. O_EXCL matters: closing any descriptor of a
    // database that is in use would drop this process's locks on it.
    const auto file = folder_ / (wanted.name + ".db");
    std::ignore = descriptor{::open(file.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600)};
    auto db = std::make_unique<sqlite_connection>(file, wanted);
    prepare(*db);
    return db;
  }

  std::filesystem::path folder_;
};

} // namespace

std::unique_ptr<connection> read_sqlite_file(const std::filesystem::path& file) {
  struct flock others{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (const descriptor probe{::open(file.c_str(), O_RDONLY | O_CLOEXEC)};
      probe && ::fcntl(probe.get(), F_GETLK, &others) == 0 && others.l_type != F_UNLCK)
    throw failure{failure::cause::busy,
                  fmt::format("process {} has it open; stop every graph-os that uses this state "
                              "folder, or what it writes from now on is left behind",
                              others.l_pid)};
  std::string uri = "file:";
  for (const char& byte : file.native())
    uri.append("%").append(to_hex({&byte, 1}));
  // Otherwise even a reader makes or rewrites the log's index.
  std::error_code unknown;
  if (!std::filesystem::exists(file.string() + "-wal", unknown))
    uri += "?immutable=1";
  else if (std::filesystem::exists(file.string() + "-shm", unknown))
    uri += "?readonly_shm=1";
  return std::make_unique<sqlite_connection>(uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
}

engine_ptr sqlite_engine(std::string folder) {
  return std::make_shared<sqlite_folder>(std::move(folder));
}

} // namespace graph_os::storage
