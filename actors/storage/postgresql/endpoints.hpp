#pragma once

#include <atomic>

#include "actors/storage/postgresql/postgresql.hpp"
#include "actors/storage/postgresql/session.hpp"
#include "config/base/files.hpp"

namespace graph_os::storage::postgresql {

/// The servers, of which one at a time is in use. Safe to share between threads.
class endpoints {
public:
  endpoints(const std::vector<std::string>& urls, password_source password);

  /// A new session with the server in use, or else with the first that takes writes.
  std::unique_ptr<session> connect();

  /// Whether `one` is still open, and with the server in use.
  bool serves(const session& one) const { return one.server() == in_use_ && !one.hung_up(); }

  /// For one thread. Sleeps until `socket` is hung up, another server is in use, or it is told.
  void await_change(int socket, std::optional<std::chrono::milliseconds> most) const;
  void tell_of_change() const;

private:
  using options = std::map<std::string, std::string>;

  expected<std::unique_ptr<session>> connect_to(size_t server, const std::string& password) const;

  std::vector<options> servers_;
  password_source password_;
  std::atomic<size_t> in_use_ = 0;
  descriptor changes_;
};

} // namespace graph_os::storage::postgresql
