#pragma once

#include "actors/storage/storage.hpp"

namespace graph_os::storage {

/// A connection on which waiting for each statement would cost a round trip.
class pipeline {
public:
  virtual void send(std::string_view sql, std::span<const parameter> values) = 0;

protected:
  ~pipeline() = default;
};

/// Like `execute`, but within a transaction it need not wait for the statement. A failure is then
/// thrown by a later statement, or by the commit.
inline void send(connection& db, std::string_view sql, std::span<const parameter> values) {
  if (auto* remote = dynamic_cast<pipeline*>(&db))
    remote->send(sql, values);
  else
    db.execute(sql, values);
}

inline void send(connection& db, std::string_view sql, std::initializer_list<parameter> values) {
  send(db, sql, std::span{values.begin(), values.size()});
}

} // namespace graph_os::storage
