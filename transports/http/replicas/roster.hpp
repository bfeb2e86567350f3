#pragma once

#include <map>
#include <unordered_map>
#include <utility>

#include "actors/interfaces/movable_session.hpp"
#include "actors/storage/lazy_store.hpp"

namespace graph_os::http::replicas {

/// How to reach a replica.
struct contact {
  std::string process;
  std::string url;

  /// The keys of its TLS listener; empty when it has none.
  std::string pinned_keys;
};

/// The other replicas that are alive, by process.
using contact_list = std::map<std::string, contact, std::less<>>;

/// Asks who is to serve a request.
struct inquiry {
  /// The process that made the id.
  std::string origin;

  /// Empty for what cannot move: a parked call, or a session of the compat channel.
  std::string session;
  std::string owner;

  /// A process that has just failed to answer, if one has.
  std::string unreachable;
};

/// With neither member set, the request is served here as far as it can be.
struct whereabouts {
  std::optional<contact> elsewhere;
  std::optional<stored_session> adopted;
};

/// A replica that misses this many of another's beats in a row is taken for dead. Counting beats
/// needs no common clock, and the count stands still while the engine is down.
inline constexpr int most_missed_beats = 6;

/// The sealing key that the engine keeps, made on first use. Throws `storage::failure`.
std::string engine_key(const storage::engine& engine);

/// One replica's view of the store that says which replicas live and where each session is at home.
/// A session moves only from a replica that is marked as gone. Members throw `storage::failure`.
class roster {
public:
  /// The sessions of a replica that has gone can be adopted for `idle_timeout`.
  roster(storage::engine_ptr engine, std::string key_id, duration idle_timeout);

  /// Fails while a replica with another key is alive.
  expected<void> join(contact self, timestamp now);

  /// Shows that this replica lives, and marks the silent ones. If it was marked itself, it comes
  /// back without the sessions that were adopted meanwhile.
  void beat(std::string pinned_keys, timestamp now);

  /// After a failure of the engine, which may have silenced the others too.
  void forget_silences() { silences_.clear(); }

  void leave(timestamp now);

  /// These three take effect in the engine with `flush`.
  void open(const std::string& id, std::string owner);
  void keep(const std::string& id, std::string record);
  void close(const std::string& id);

  /// What it cannot write waits for the next time.
  void flush();

  /// Adopts the session if its home has gone.
  whereabouts locate(const inquiry& wanted, timestamp now);

  std::shared_ptr<const contact_list> contacts() const { return contacts_; }

  /// The sessions that were found to have another home since the last call.
  std::vector<std::string> take_moved() { return std::exchange(moved_, {}); }

private:
  struct resident {
    std::string owner;

    /// Whether the engine may have its record.
    bool written = false;
  };

  struct silence {
    int64_t last_beat = 0;
    int missed = 0;
  };

  void enrol();
  void come_back();
  void read_contacts();
  void count_silences(timestamp now);
  void mark_gone(std::string_view process, timestamp now);
  bool mark_if_dead(const std::string& process, timestamp now);
  std::optional<std::string> home_of(const inquiry& wanted);
  std::optional<stored_session> adopt(const inquiry& wanted, timestamp now);
  void lose(const std::string& id);

  storage::engine_ptr engine_;
  storage::lazy_store db_;
  std::string key_id_;
  duration idle_timeout_;
  contact self_;

  /// Held from `join` to `leave`.
  std::shared_ptr<void> presence_;
  std::shared_ptr<const contact_list> contacts_ = std::make_shared<const contact_list>();
  std::map<std::string, silence> silences_;
  std::unordered_map<std::string, resident> residents_;

  /// Records by session id; an unset one is to be deleted.
  std::map<std::string, std::optional<std::string>> unwritten_;
  std::vector<std::string> moved_;
};

} // namespace graph_os::http::replicas
