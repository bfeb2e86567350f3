#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "actors/fleet/listing/listing.hpp"
#include "actors/fleet/listing/wording.hpp"
#include "actors/fleet/server/restarts.hpp"
#include "actors/fleet/server/watches.hpp"
#include "actors/interfaces/server.hpp"
#include "actors/runtime/actor_state.hpp"

namespace graph_os::fleet {

/// The actor of one entry. Each group of its members has a file of that name.
class server : public actor_state<server_actor>, pools::effects {
public:
  static constexpr std::string_view kind = "server";

  server(actor_context context, server_setup setup, std::shared_ptr<watch_table> watches);
  ~server() override;

  void handle(call_child& call);
  void handle(cancel_call& cancel);
  void handle(watch_resource& watch);
  void handle(unwatch_resource& unwatch);
  void handle(release_session& release);
  void handle(roots_changed& change);
  void handle(describe_server& ask);
  void handle(stop_server& stop);

private:
  struct call : pools::ticket {
    request_ptr request;
    answer<mcp::outcome> reply;

    /// Runs while it is queued.
    timer patience;
    uint8_t times_sent = 0;
    bool trial = false;

    /// Whether an earlier attempt may have reached the child.
    bool may_have_run = false;

    /// Its caller has had an answer. It keeps its turn until the connection reports it once more.
    bool given_up = false;
  };

  /// The restart budget of one principal's own connections.
  struct own_restarts {
    restart_policy policy;
    timer next;
  };

  /// A connection, from the wish for it to the end of its child.
  struct child {
    enum class phase : uint8_t { wanted, awaiting_seat, starting, ready, closing };

    phase stage = phase::wanted;
    seat_ptr seat;
    connection_actor actor;
    std::vector<request_ptr> outbox;
    instant idle_since = seat::in_use;
    timer idle_check;
    bool checks_idleness = false;
  };

  // server: the entry as a whole.
  void reconfigure();
  void regroup();
  pool_limits limits() const;
  void replace_breaker();
  void publish();
  void supervise();
  std::string_view state() const;

  // calls: from the breaker through the queue to their end.
  void accept(request_ptr request, answer<mcp::outcome> reply);
  void admitted(uint64_t number, expected<verdict> decision);
  void place(call& pending);
  void wait_in_queue(call& pending);
  void send(pools::ticket& ticket, connection_id id) override;
  void post(connection_id id, request_ptr request);
  void flush();
  void take_result(connection_id id, call_result& result);
  void end(call& pending, mcp::outcome outcome);
  void give_up(call& pending, mcp::outcome outcome);
  void suspect(const call& failed);
  std::string_view accountable(const child_request& request) const;
  void refuse(call& pending, mcp::refusal_code code, std::string_view cause);
  void record(health state, bool trial = false);
  config::isolation isolation() const;
  pools::demand demand_of(const child_request& request, std::string& key) const;
  std::vector<uint64_t> calls_where(const std::function<bool(const call&)>& test) const;

  // children: their starts, news and ends.
  void open(connection_id id) override;
  void close(connection_id id) override;
  void idle_changed(connection_id id, bool idle) override;
  void supervise_soon();
  void launch();
  void seated(connection_id id, expected<seat_ptr> granted);
  void take_news(connection_id id, connection_news news);
  void take_listing(listing_ptr listing);
  void take_ready(connection_id id, mcp::revision revision);
  void take_failure(connection_id id, const connection_failure& failure);
  void recover_calls(connection_id id, const connection_failure& failure);
  void turn_away(connection_id id, mcp::refusal_code code, std::string_view cause);
  std::string_view accountable(connection_id id) const;
  void hold();
  void hold_for(std::string_view principal);
  void rest();
  const restart_policy* holding(std::string_view principal) const;
  bool hopeless(std::string_view principal) const;
  std::string why_held(std::string_view principal) const;
  std::optional<instant> end_of_idleness(connection_id id) const;
  void check_idleness(connection_id id);

  // watching: subscriptions to resources.
  void subscribe(uint64_t id, answer<mcp::outcome> reply);
  void subscribed(const call& pending, const mcp::outcome& outcome);
  void drop_watches(const std::function<bool(const watch_table::watch&)>& test);
  void detach_watches(connection_id id);
  void restore_watches();

  server_setup setup_;
  published<config::child_entry>::subscription entry_changes_;
  std::shared_ptr<const config::child_entry> entry_;
  std::string key_;
  child_view view_;

  pools pools_;
  std::unordered_map<uint64_t, call> calls_;
  std::map<connection_id, child> children_;
  std::vector<connection_id> unflushed_;
  bool supervising_soon_ = false;

  breaker_actor breaker_;

  /// Whether a call has failed and none has been answered since. Only then is the breaker asked.
  bool suspect_ = false;

  /// Whose calls have failed since. The breaker holds back nobody else.
  std::set<std::string, std::less<>> suspects_;

  restart_policy restarts_;
  std::map<std::string, own_restarts, std::less<>> own_restarts_;
  size_t restart_count_ = 0;
  bool start_failed_ = false;

  /// While it is held, no child starts.
  bool held_ = false;
  timer hold_;

  /// While it rests, no child starts unless a caller waits for it.
  bool resting_ = false;
  size_t rests_in_a_row_ = 0;
  timer rest_;

  std::string last_error_;
  std::deque<std::string> log_;
  std::shared_ptr<watch_table> watches_;

  bool stopping_ = false;
  std::vector<answer<void>> awaiting_stop_;
};

} // namespace graph_os::fleet
