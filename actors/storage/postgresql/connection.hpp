#pragma once

#include "actors/storage/pipeline.hpp"
#include "actors/storage/postgresql/pool.hpp"

namespace graph_os::storage::postgresql {

std::string schema_of(const std::string& store_name);

/// Gives 1 if the schema exists, and else 0.
statement find_schema(const std::string& schema);

/// A store's connection, which has a session only during a transaction or a statement.
class pooled_connection final : public connection, public pipeline {
public:
  pooled_connection(std::shared_ptr<pool> sessions, const store& wanted);

  /// Makes the schema and runs `prepare`, in one transaction that other openers wait for.
  void open(const std::function<void(connection&)>& prepare);

  rows query(std::string_view sql, std::span<const parameter> values) override;
  int64_t execute(std::string_view sql, std::span<const parameter> values) override;
  void send(std::string_view sql, std::span<const parameter> values) override;
  void script(std::string_view sql) override;
  void interrupt_when(std::function<bool()> stop) override;
  dialect speaks() const override { return dialect::postgresql; }

private:
  class batched_cursor;

  void begin(access mode) override;
  void commit() override;
  void roll_back() noexcept override;

  void enter_store(session& with) const;
  lease borrow(const std::function<void(session&)>& opening) const;
  lease start(access mode, const statement* lock) const;
  void queue(const statement& next);
  result run(const statement& next);
  void finish(session& with) const;

  std::shared_ptr<pool> sessions_;
  std::string schema_;

  /// All graphs are one kind of store.
  std::string kind_;
  std::chrono::milliseconds busy_timeout_;
  int64_t write_lock_;
  patience patience_;

  lease transaction_;
  access mode_ = access::read;
  bool opening_ = false;
  size_t statements_ = 0;
  size_t cursors_made_ = 0;
};

} // namespace graph_os::storage::postgresql
