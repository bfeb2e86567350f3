#pragma once

#include "actors/interfaces/breaker.hpp"
#include "actors/interfaces/fleet.hpp"
#include "actors/protocol/revision.hpp"

namespace graph_os {

using request_ptr = std::shared_ptr<const child_request>;
using listing_ptr = std::shared_ptr<const child_listing>;

/// Requests that a connection carries out in the way of its child's era.
inline constexpr std::string_view subscribe_method = "resources/subscribe";
inline constexpr std::string_view unsubscribe_method = "resources/unsubscribe";

/// Sends requests, in one write. Only for a connection that has said that it is ready.
struct send_requests {
  std::vector<request_ptr> requests;
  duration timeout{};
};

/// Ends the child or its session. Calls in flight get no result.
struct close_connection {};

/// Speaks to one process or upstream session, in its revision. It never connects a second time.
using connection_actor = actor<send_requests, cancel_call, roots_changed, close_connection>;

struct call_result {
  uint64_t call = 0;

  /// The text of a refusal is just its cause.
  mcp::outcome outcome;
  graph_os::health health = health::answered;

  /// Whether the transport lost the request, so that sending it again may help.
  bool lost = false;
  int http_status = 0;
};

/// Why a connection takes no more requests.
struct connection_failure {
  enum class kind : uint8_t {
    /// It did not start, or it broke. Every request that it sent has its result.
    broken,
    /// It did not start because the child turned down our credentials.
    unauthorized,
    /// Its session or its credentials have run out. Requests in flight still get their results.
    expired,
    /// Its actor died, and nothing is known of its requests.
    killed,
  };

  kind type = kind::broken;

  /// Masked, and fit for any caller to read.
  std::string cause;
};

/// What has happened on a connection since it last reported.
struct connection_news {
  /// Set once, when it takes requests.
  std::optional<mcp::revision> ready;
  listing_ptr listing;
  std::vector<call_result> results;

  /// The params of `notifications/resources/updated`.
  std::vector<wire::payload> updates;
  bool resources_changed = false;

  /// The child's stderr, and what on its stdout was no message; masked.
  std::vector<std::string> log;
  std::optional<connection_failure> failure;

  /// Whether the child is gone. This is the last report.
  bool ended = false;
};

/// What a connection actor is started with.
struct connection_setup {
  std::shared_ptr<const config::child_entry> entry;

  /// What the child spoke the last time.
  std::optional<mcp::revision> revision;

  /// Whether it lists tools and prompts before it is ready.
  bool list = true;

  /// Is asked for roots while the child starts.
  std::weak_ptr<child_observer> first_caller;
  std::function<void(connection_news)> report;
};

} // namespace graph_os
