#pragma once

#include <map>

#include "actors/protocol/headers.hpp"
#include "actors/protocol/outcome.hpp"
#include "actors/runtime/actor.hpp"
#include "actors/runtime/published.hpp"
#include "config/base/access.hpp"
#include "config/catalog_file/entry.hpp"

namespace graph_os {

/// Whom a request to a child is for; `isolation` picks the connection by it.
struct connection_owner {
  caller_ptr caller;

  /// The hash of the session's id; empty when there is no session.
  std::string session;
};

/// Hears what a child says beside its responses. A session implements it, for any thread.
class child_observer {
public:
  virtual ~child_observer() = default;

  /// A notification, such as progress, a log message or a resource update.
  virtual void notify(std::string_view method, wire::payload params) = 0;

  /// A request of an older child: elicitation, sampling or roots. The outcome is the client's
  /// result or an error.
  virtual void ask(std::string_view method, wire::payload params, answer<mcp::outcome> reply) = 0;
};

/// A request for a child, in no revision's dialect.
struct child_request {
  /// Unique in this process.
  uint64_t call = 0;
  connection_owner owner;

  /// Only a read may be sent twice, or beside a write that must run alone.
  graph_os::tier tier = tier::read;

  /// A literal, such as "tools/call".
  std::string_view method;

  /// An object with the params, but for `_meta` and the three below. Names are the child's own.
  std::string params;
  wire::payload arguments;

  /// For a child of 2026-07-28 that answered `input_needed`. Older children never get these.
  wire::payload input_responses;
  wire::payload request_state;

  /// An object with what passes on in `_meta`, such as trace context; may be empty.
  std::string meta;

  /// What the client can be asked, as a capabilities object, for a child of 2026-07-28.
  wire::payload capabilities;

  /// The lowest level of log message that the client wants; empty for none.
  std::string log_level;
  bool wants_progress = false;

  /// The Mcp-Param headers, for a remote child of 2026-07-28.
  mcp::header_list headers;

  /// Hears what belongs to this request. Null when nobody does.
  std::shared_ptr<child_observer> observer;

  /// Hears log messages that come while nothing is in flight, if this request was the last on a
  /// connection that is its owner's alone.
  std::weak_ptr<child_observer> session_observer;
};

/// Sends a request and answers with how it ended. The child's secrets are masked in all it says.
struct call_child {
  std::shared_ptr<const child_request> request;
  answer<mcp::outcome> reply;
};

/// Ends a request as `cancelled`, at the child too, and frees its slot.
struct cancel_call {
  uint64_t call;
};

/// Sends updates of a resource to `observer`, also after a restart, until `unwatch_resource`.
struct watch_resource {
  connection_owner owner;
  std::string uri;
  std::weak_ptr<child_observer> observer;
  answer<mcp::outcome> reply;
};

struct unwatch_resource {
  std::string uri;
  std::weak_ptr<child_observer> observer;
};

/// Stops the connections that belong to this session alone.
struct release_session {
  std::string session;
};

/// Tells the children that have this session's roots that those have changed.
struct roots_changed {
  std::string session;
};

/// How one entry is doing.
struct server_status {
  std::string server;

  /// idle, starting, ready, restarting, failed, disabled or invalid.
  std::string state;

  /// closed, open or half_open.
  std::string breaker;
  std::string transport;
  std::string revision;
  size_t connections = 0;
  size_t in_flight = 0;
  size_t queued = 0;
  size_t restarts = 0;
  std::string last_error;

  /// For the operator alone. Secrets are masked.
  std::vector<std::string> stderr_lines;
};

struct describe_server {
  answer<server_status> reply;
};

/// Takes no more calls, and answers once all its children have ended.
struct stop_server {
  /// Whether the calls that it has taken may finish first.
  bool drain = false;
  answer<void> stopped;
};

/// One entry of the fleet as callers see it: its breaker, queue and connections are behind this.
using server_actor = actor<call_child, cancel_call, watch_resource, unwatch_resource,
                           release_session, roots_changed, describe_server, stop_server>;

/// What a child offers, as it said it.
struct child_listing {
  /// Objects, as JSON text.
  std::string server_info;
  std::string capabilities;

  /// Plain text.
  std::string instructions;

  /// One definition each, as JSON text.
  std::vector<wire::payload> tools;
  std::vector<wire::payload> prompts;
};

/// One entry of the fleet catalog.
struct fleet_member {
  std::shared_ptr<const config::child_entry> entry;

  /// Unset for an entry that is disabled or faulty.
  server_actor server;

  /// Null until the child has been seen, in this run or an earlier one. The pointer changes only
  /// when the content does.
  std::shared_ptr<const child_listing> listing;

  /// Whether a first listing is on its way, so that waiting may help.
  bool starting = false;

  /// Why it cannot be called now, fit for any caller to read; empty when it can.
  std::string problem;

  /// Goes up whenever the child says that its list of resources has changed.
  uint64_t resources_changed = 0;
};

/// The fleet, in the order of the entries' names.
using fleet_state = std::vector<fleet_member>;

struct fleet_report {
  /// In the order of their names.
  std::vector<server_status> servers;

  /// Why the catalog file, as it is now, is not in use; empty when it is.
  std::string catalog_problem;
};

/// How is every entry doing?
struct report_fleet {
  answer<fleet_report> reply;
};

/// Reads the catalog file again. A broken file leaves the fleet as it is.
struct reload_fleet {
  answer<void> reply;
};

/// Stops every child, in parallel and within 3 s, and starts no more.
struct stop_fleet {
  answer<void> stopped;
};

/// Supervises the entries, and publishes the `fleet_state`.
using fleet_actor = actor<report_fleet, reload_fleet, stop_fleet>;

} // namespace graph_os
