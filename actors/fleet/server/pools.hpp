#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace graph_os::fleet {

/// Counts from 1, so 0 stands for none.
using connection_id = uint64_t;

struct pool_limits {
  size_t max_connections = 64;
  size_t pool_size = 1;
  size_t max_concurrency = 8;

  /// Calls that may wait in one pool.
  size_t max_queued = 4096;

  /// Whether the first caller may have a connection that was opened for nobody.
  bool adopt_spare = true;
};

/// Decides which call goes to which of an entry's connections, and when. Calls with one key share
/// a pool, and a connection serves one pool for its whole life.
class pools {
  struct pool;
  struct connection;

public:
  /// A call's place. It must stay where it is from `submit` to `finish`.
  class ticket {
  public:
    bool queued() const { return queue_ != nullptr; }
    bool alone() const { return alone_; }

    /// The connection that it is in flight on, or 0.
    connection_id sent_on() const;

  private:
    friend pools;
    pool* queue_ = nullptr;
    connection* sent_on_ = nullptr;
    uint64_t number_ = 0;
    bool alone_ = false;
  };

  /// Carries out the decisions. None of these may call back.
  class effects {
  public:
    virtual ~effects() = default;
    virtual void open(connection_id id) = 0;
    virtual void send(ticket& call, connection_id id) = 0;

    /// It is ready and has nothing to do, or has something again.
    virtual void idle_changed(connection_id id, bool idle) = 0;

    /// It has no call in flight, and is forgotten.
    virtual void close(connection_id id) = 0;
  };

  struct demand {
    std::string_view key;

    /// Whether it must not run beside another such call, on any connection.
    bool alone = false;

    /// Whether the pool ends once it has nothing to do.
    bool single_use = false;
  };

  enum class admission : uint8_t { taken, no_connection, queue_full };

  pools(effects& out, pool_limits limits) : out_{out}, limits_{limits} {}

  void set_limits(pool_limits limits);

  admission submit(ticket& call, demand wanted);

  /// The call leaves its queue or frees its slot.
  void finish(ticket& call);

  /// Opens a connection for nobody.
  void add_spare();

  void ready(connection_id id);

  /// It gets no more calls, and is closed after its last. Calls that wait for it get a new one.
  void retire(connection_id id);

  /// A pinned connection is never idle.
  void pin(connection_id id, bool pinned);

  /// Keeps a single-use pool until its next call.
  void park(connection_id id);

  /// Makes the pools whose keys start with `prefix` single-use.
  void release(std::string_view prefix);

  /// Whether it still gets calls.
  bool active(connection_id id) const;
  size_t active_count() const { return active_; }

  /// Whether it waits for a caller who may never come.
  bool spare(connection_id id) const;
  bool parked(connection_id id) const;

  /// The key of its pool; empty for a spare, and once it is retired.
  std::string_view key_of(connection_id id) const;

  bool any_ready() const;
  bool has_ready(std::string_view key) const;

  /// The active connections of the pools whose keys start with `prefix`.
  std::vector<connection_id> connections_of(std::string_view prefix) const;

  /// The calls that wait in this connection's pool while none of that pool is ready, oldest first.
  std::vector<ticket*> waiting_for(connection_id id) const;

private:
  using queue = std::map<uint64_t, ticket*>;

  struct pool {
    std::string_view key;
    std::vector<connection*> connections;
    queue together;
    queue alone;
    bool single_use = false;
    bool parked = false;

    size_t queued() const { return together.size() + alone.size(); }
    bool has_ready() const;
  };

  struct connection {
    connection_id id = 0;

    /// Null once it is retired.
    pool* owner = nullptr;
    size_t in_flight = 0;
    bool ready = false;
    bool pinned = false;

    /// 0 while it is not idle; otherwise the lower, the longer it has been.
    uint64_t idle_rank = 0;
  };

  bool grow(pool& to);
  void open_in(pool& to);
  bool evict_longest_idle();
  connection* free_slot(const pool& in) const;
  void dispatch(ticket& call, connection& to);
  void pump(pool& from);
  void pump_alone();
  void tidy(pool& changed);
  void detach(connection& one);
  void review(connection& one);
  void close_if_drained(connection& one);
  const pool* owner_of(connection_id id) const;

  effects& out_;
  pool_limits limits_;
  std::map<std::string, pool, std::less<>> pools_;
  pool spares_;
  std::map<connection_id, connection> connections_;
  size_t active_ = 0;
  bool one_runs_alone_ = false;

  /// Numbers connections, queued calls and moments of falling idle.
  uint64_t counter_ = 0;
};

} // namespace graph_os::fleet
