#pragma once

#include "actors/session/call.hpp"

namespace graph_os::serving {

/// Asks a client on behalf of a call: with requests of our own in the older revisions, and in
/// 2026-07-28 by answering `input_required` and parking the call until the retry comes.
class client_input {
public:
  explicit client_input(session& owner) : owner_{owner} {}

  void ask(call& current, input_round round);

  /// Sends one request to an older client. `reply` gets its result or error, or a `timeout` after
  /// `consent_lifetime`. With `number` 0 it outlives the call.
  uint64_t request(const stream_ptr& stream, uint64_t number, std::string_view method,
                   std::string_view params, answer<mcp::outcome> reply);

  /// Asks this session's client for its roots. A child keeps those, so the request outlives any
  /// call.
  void request_roots(const stream_ptr& stream, answer<mcp::outcome> reply);

  /// Ends one such request as `cancelled`, and tells the client.
  void cancel_request(uint64_t id);

  void take_response(const rpc::message& response);

  /// Gives a retry to the parked call that its `requestState` names, if it is the same call of the
  /// same principal. Returns whether it did.
  bool resume(from_client& retry, const client_profile& client);

  /// For a call that ended while it was parked: its response waits for the retry.
  step<bool> await_retry(call& current);

  /// Ends the call's open questions as `cancelled`.
  void withdraw(call& current);

  /// The same, and no retry is taken any more.
  void abandon(call& current);

  /// A `requestState` for this principal that names a number held here, as JSON text.
  wire::payload sealed(uint64_t number, const caller& who) const;

  /// The number that a request's `requestState` names, when it is genuine and this principal's.
  std::optional<uint64_t> unsealed(const from_client& request) const;

private:
  struct open_request {
    uint64_t call;
    stream_ptr stream;
    answer<mcp::outcome> reply;
    timer lapse;
  };

  void ask_in_turn(uint64_t number, input_round round, std::vector<std::string> responses);
  void park(call& current);
  void finish_request(uint64_t id, mcp::outcome ending);

  session& owner_;
  std::map<uint64_t, open_request> requests_;

  /// Calls by ticket.
  std::map<uint64_t, uint64_t> parked_;
};

/// The error for a `requestState` that nothing here has taken.
verdict refuse_foreign_state(call& current);

} // namespace graph_os::serving
