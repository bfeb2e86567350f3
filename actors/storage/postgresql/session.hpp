#pragma once

#include <deque>
#include <map>

#include "actors/storage/postgresql/values.hpp"

namespace graph_os::storage::postgresql {

/// The session is of no more use, and the server rolls back its transaction.
struct session_lost : failure {
  explicit session_lost(std::string_view why);
};

/// When to give up waiting for the server.
struct patience {
  /// Asked now and then; true cancels the statement.
  std::function<bool()> stop;

  /// Without `stop`, how long the server may be silent.
  std::chrono::milliseconds silence{10'000};
};

using link_ptr = std::unique_ptr<PGconn, void (*)(PGconn*)>;

/// A message of libpq without the hosts, names and paths in it, for it may reach a client.
std::string without_names(std::string_view message);

/// One connection to the server, in pipeline mode: statements are sent, and then settled together
/// in one round trip.
class session {
public:
  /// `server` says which of the endpoints it leads to.
  session(link_ptr link, size_t server);

  size_t server() const { return server_; }

  /// Negative once the session is lost.
  int socket() const { return PQsocket(link_.get()); }

  /// Queues a statement, prepared once for each `scope`, or anew when there is none.
  void send(const statement& next, std::string_view scope = "");

  /// Whether so much is queued that it should be settled.
  bool backlogged() const;

  /// Waits for all that was sent, and returns the last result. Throws the first failure.
  result settle(const patience& waiting);

  result run(const statement& next, const patience& waiting, std::string_view scope = "");

  /// Statements separated by semicolons.
  void script(const std::string& sql, const patience& waiting);

  /// Whether the server has ended this session, as far as can be told without asking it.
  bool hung_up() const;

  /// Rolls back what is open, and says whether the session is worth keeping.
  bool tidy() noexcept;

private:
  using prepared_names = std::map<std::string, std::string>;

  std::string prepare(const statement& next, std::string_view scope);
  result receive(const patience& waiting);
  void await_socket(short events, const patience& waiting);
  std::optional<failure> failure_in(const result& reply);
  void require(bool fine);
  [[noreturn]] void lose(std::string_view why);
  [[noreturn]] void cancel();

  link_ptr link_;
  size_t server_;
  prepared_names prepared_;
  size_t names_made_ = 0;

  /// One for each reply that is due: the statement that it prepares, or else `prepared_.end()`.
  std::deque<prepared_names::iterator> due_;
  size_t queued_bytes_ = 0;
};

} // namespace graph_os::storage::postgresql
