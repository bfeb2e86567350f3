#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "config/base/error.hpp"

/// SQL, whatever the engine. Every call blocks, so none belongs on the event loop.
///
/// Write SQL that SQLite and PostgreSQL both run: parameters `$1`, `$2`; the column types BIGINT,
/// DOUBLE PRECISION, TEXT and BYTEA; `ON CONFLICT` and `RETURNING`; no rowid and no booleans.
namespace graph_os::storage {

/// The one exception that this library throws. `attempt` turns it into an `expected`.
class failure : public std::runtime_error {
public:
  enum class cause { busy, constraint, interrupted, other };

  failure(cause reason, const std::string& message) : runtime_error{message}, why{reason} {}

  cause why;
};

/// Runs `work`, and returns a `failure` as an error.
template <class F>
auto attempt(F&& work) -> expected<decltype(work())> {
  try {
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      return {};
    } else {
      return work();
    }
  } catch (const failure& problem) {
    return fail(error{problem.what()});
  }
}

/// Bytes that need not be text, for a BYTEA column.
struct blob {
  std::string_view bytes;
};

/// A bound value. It borrows text and bytes only until the call that takes it returns.
struct parameter {
  parameter(std::nullptr_t = nullptr) {}
  template <std::integral T>
  parameter(T number) : value{static_cast<int64_t>(number)} {}
  parameter(double number) : value{number} {}
  parameter(const char* text) : value{std::string_view{text}} {}
  parameter(std::string_view text) : value{text} {}
  parameter(const std::string& text) : value{std::string_view{text}} {}
  parameter(blob bytes) : value{bytes} {}
  template <class T>
  parameter(const std::optional<T>& maybe) : parameter{maybe ? parameter{*maybe} : parameter{}} {}

  std::variant<std::nullptr_t, int64_t, double, std::string_view, blob> value;
};

/// The rows of a query, read one at a time: `while (found->next()) use(found->text(0));`
class cursor {
public:
  /// Moves to the first or next row; false when there is none.
  virtual bool next() = 0;

  virtual bool is_null(int column) const = 0;
  virtual int64_t integer(int column) const = 0;
  virtual double real(int column) const = 0;

  /// Text and bytes are valid until `next`. Null reads as empty.
  virtual std::string_view text(int column) const = 0;
  virtual std::string_view bytes(int column) const = 0;

  struct closer {
    void operator()(cursor* open) const { open->close(); }
  };

protected:
  ~cursor() = default;
  virtual void close() noexcept = 0;
};

/// Must end before its connection does, and before the commit if its statement writes.
using rows = std::unique_ptr<cursor, cursor::closer>;

enum class dialect { sqlite, postgresql };

/// A read transaction sees one snapshot and waits for nobody. The write transactions of a store
/// run one at a time, across processes, so what one reads stays true until it ends.
enum class access { read, write };

/// One thread at a time may use a connection. Statements are prepared once and cached.
class connection {
public:
  virtual ~connection() = default;

  /// Starts a statement that returns rows. Nothing runs until `next`.
  virtual rows query(std::string_view sql, std::span<const parameter> values) = 0;
  rows query(std::string_view sql, std::initializer_list<parameter> values = {}) {
    return query(sql, std::span{values.begin(), values.size()});
  }

  /// Runs a statement to its end, and returns how many rows it changed.
  virtual int64_t execute(std::string_view sql, std::span<const parameter> values) = 0;
  int64_t execute(std::string_view sql, std::initializer_list<parameter> values = {}) {
    return execute(sql, std::span{values.begin(), values.size()});
  }

  /// Runs statements separated by semicolons, with no parameters and no caching.
  virtual void script(std::string_view sql) = 0;

  /// A long statement asks `stop` now and then, and fails as `interrupted` on true. Empty: never.
  virtual void interrupt_when(std::function<bool()> stop) = 0;

  virtual dialect speaks() const = 0;

private:
  friend class transaction;
  virtual void begin(access mode) = 0;
  virtual void commit() = 0;
  virtual void roll_back() noexcept = 0;
};

/// Rolls back unless committed. Transactions do not nest.
class transaction {
public:
  transaction(connection& db, access mode);
  transaction(const transaction&) = delete;
  transaction& operator=(const transaction&) = delete;
  ~transaction();

  void commit();

private:
  connection* db_;
};

/// A set of tables with its own version and its own write lock.
struct store {
  /// Lower-case letters, digits and `_`.
  std::string name;

  /// Script N takes the store from version N to N + 1. Append; never edit a released one.
  std::vector<std::string> migrations;

  /// When false, a commit survives the death of the process but maybe not a power cut.
  bool sync_on_commit = true;

  /// How long a writer waits for its turn before it fails as `busy`.
  std::chrono::milliseconds busy_timeout{10'000};

  /// The most memory that one connection keeps for pages it has read.
  int cache_kib = 512;

  /// How many pages of 4 KiB SQLite's log gathers before they are copied to the store, with syncs.
  int log_pages = 1000;
};

/// Where stores live. Safe to share between threads.
class engine {
public:
  virtual ~engine() = default;

  /// Connects to a store, making or migrating it first. Refuses one written by a newer release.
  std::unique_ptr<connection> open(const store& wanted) const;

  virtual dialect speaks() const = 0;

  /// False only when the store has certainly never been opened.
  virtual bool has_store(const std::string& name) const = 0;

  /// Takes a name that no other holder, in any process, has; null when one has. It is free again
  /// when the result is destroyed or its process dies, which is how others learn of that death.
  virtual std::shared_ptr<void> try_hold(const std::string& name) const = 0;

private:
  /// `prepare` runs while no other process is opening this store.
  virtual std::unique_ptr<connection> connect(
      const store& wanted, const std::function<void(connection&)>& prepare) const = 0;
};

using engine_ptr = std::shared_ptr<const engine>;

/// The embedded engine: the file `NAME.db` in `folder` for each store, readable by its owner
/// alone. Touches nothing until a store is opened.
engine_ptr sqlite_engine(std::string folder);

} // namespace graph_os::storage
