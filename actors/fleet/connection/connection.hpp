#pragma once

#include <deque>

#include "actors/fleet/connection/audience.hpp"
#include "actors/fleet/connection/dialect.hpp"
#include "actors/fleet/connection/handshake.hpp"
#include "actors/fleet/connection/intake.hpp"
#include "actors/fleet/connection/start.hpp"
#include "actors/fleet/listing/pager.hpp"
#include "actors/fleet/listing/wording.hpp"
#include "actors/runtime/actor_state.hpp"

namespace graph_os::fleet {

/// The actor of one connection to a child. Each group of its members has a file of that name.
class connection : public actor_state<connection_actor> {
public:
  static constexpr std::string_view kind = "connection";

  connection(actor_context context, std::shared_ptr<const connection_services> services,
             connection_setup setup);

  void handle(send_requests& batch);
  void handle(cancel_call& cancel);
  void handle(roots_changed&);
  void handle(close_connection&);

private:
  using request_id = upstream::request_id;

  enum class phase : uint8_t { opening, greeting, listing, ready, closed };

  /// A request that the child has not answered yet.
  struct flight {
    /// A caller's request, or else who gets the result of one of our own.
    request_ptr request;
    callback<call_result> receiver;
    timer deadline;
    instant since;
  };

  /// A `subscriptions/listen` at a child of 2026-07-28.
  struct subscription {
    request_id request = 0;

    /// Whether the child has acknowledged this request, and whether it has any so far.
    bool acknowledged = false;
    bool established = false;

    /// The calls that wait for the acknowledgment.
    std::vector<uint64_t> waiting;
    timer next;
  };

  /// Makes `action` a turn of its own, which ends as every turn does.
  template <class F>
  auto in_turn(F action) {
    return [this, action = std::move(action)](auto... values) mutable {
      action(std::move(values)...);
      end_turn();
    };
  }

  // connection: the link and its events.
  void open();
  void opened(std::unique_ptr<upstream::link> link, std::vector<std::string> secrets);
  void receive(std::vector<upstream::event> events);
  void work_off_backlog();
  void take(upstream::received& message);
  void take(upstream::oversized& message);
  void take(upstream::request_failed& failure);
  void take(upstream::stderr_line& line);
  void take(upstream::secret_used& secret);
  void take(upstream::closed& end);
  void hear(heard message);
  void note(std::string line);
  void break_off(connection_failure failure);
  void close();
  void end_turn();

  // opening: the handshake and the listing.
  void take_step(handshake::step step);
  void greeted();
  void list();
  void request_page();
  void listed(expected<void> whole);
  void list_changed();
  void await_roots();
  void become_ready();

  // requests: ours to the child.
  void send_call(request_ptr request, duration timeout);
  void set_log_level(const std::string& level, duration timeout);
  request_id send_own(const child_request& request, callback<call_result> receiver);
  void finish(request_id id, call_result result);
  void abandon(request_id id, std::string_view reason);
  void follow_abandoned_write(request_id id);
  void write_has_stopped(request_id id);
  void set_deadline(request_id id, duration timeout);
  void time_out(request_id id, duration timeout);
  void check_pulse(duration patience);

  // from_child: its requests and notifications.
  void serve(heard_method request);
  void respond(const std::string& id, const mcp::outcome& ending);
  void notice(heard_method notification);
  void withdrawn(std::string_view id);
  std::shared_ptr<child_observer> observer_for(const heard_method& message) const;

  // subscriptions: for a child of 2026-07-28. The empty URI stands for the changes of its lists.
  void subscribe(const child_request& request, duration timeout);
  void unsubscribe(const std::string& uri);
  void listen(const std::string& uri);
  void acknowledged(const wire::object& params);
  void stopped_listening(const std::string& uri, call_result ending);

  std::shared_ptr<const connection_services> services_;
  connection_setup setup_;
  const config::child_entry& entry_ = *setup_.entry;
  phase phase_ = phase::opening;
  connection_news news_;

  std::unique_ptr<upstream::link> link_;
  size_t links_opened_ = 0;
  std::vector<std::string> secrets_;
  size_t secrets_obtained_ = 0;
  config::mask mask_;

  /// Events that wait for a large message before them, which is digested off the loop.
  std::deque<upstream::event> backlog_;
  bool digesting_ = false;
  uint64_t messages_heard_ = 0;

  dialect dialect_;
  handshake handshake_;
  timer start_deadline_;
  timer pause_;
  bool applying_roots_ = false;

  std::unique_ptr<listing_pager> pager_;
  timer relisting_;
  bool resting_ = false;
  bool list_is_stale_ = false;
  size_t listings_in_a_row_ = 0;

  std::map<request_id, flight> flights_;

  /// Writes that nobody waits for, while the child may still be working on them.
  std::map<request_id, flight> abandoned_writes_;
  request_id last_id_ = 0;
  bool checking_pulse_ = false;
  std::string log_level_;

  audience audience_;
  std::weak_ptr<child_observer> idle_observer_;

  /// The ids of the child's requests that a client has yet to answer.
  std::set<std::string> questions_;
  std::map<std::string, subscription> subscriptions_;
};

} // namespace graph_os::fleet
