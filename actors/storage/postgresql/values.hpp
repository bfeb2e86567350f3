#pragma once

#include <libpq-fe.h>

#include "actors/storage/storage.hpp"

namespace graph_os::storage::postgresql {

/// A statement with its own copy of its values, in PostgreSQL's binary form.
struct statement {
  statement(std::string text, std::span<const parameter> given);
  statement(std::string text, std::initializer_list<parameter> given = {})
      : statement{std::move(text), std::span{given.begin(), given.size()}} {}

  std::string sql;
  std::vector<Oid> types;
  std::vector<std::optional<std::string>> values;
  size_t bytes = 0;
};

/// What one statement gave.
class result {
public:
  explicit result(PGresult* owned = nullptr) : owned_{owned, PQclear} {}

  PGresult* get() const { return owned_.get(); }
  int size() const { return PQntuples(get()); }
  int64_t changed() const;

  bool is_null(int row, int column) const { return PQgetisnull(get(), row, column) != 0; }
  int64_t integer(int row, int column) const;
  double real(int row, int column) const;

  /// Text or bytes as they were bound. What had to be decoded for that is kept in `decoded`.
  std::string_view bytes(int row, int column, std::string& decoded) const;

private:
  std::string_view spelling(int row, int column) const;

  std::unique_ptr<PGresult, void (*)(PGresult*)> owned_;
};

/// The number of an advisory lock.
int64_t lock_key(std::string_view purpose, std::string_view name);

} // namespace graph_os::storage::postgresql
