#pragma once

#include "actors/session/call.hpp"

/// The record from which another replica can carry an older client's session on.
namespace graph_os::serving {

struct session_record {
  client_profile client;
  mounted_tools mounted;

  /// The URIs that the client has subscribed to.
  std::vector<std::string> subscriptions;

  /// JSON with a version. Subscriptions past 1 MiB together are left out.
  std::string text() const;
  static std::optional<session_record> read(std::string text);
};

/// What a session that can move knows of its record.
struct kept_session {
  record_writer write;

  /// How often the session has been adopted.
  uint64_t moves = 0;

  /// What was last written.
  std::string text;
  size_t mounts = 0;

  /// Each home numbers its questions in a range of its own, so that the answer to a form of a dead
  /// replica never confirms another call. The sum stays exact in a double.
  uint64_t first_question() const { return moves % 4096 << 40; }
};

/// Writes the record if this request has changed it. A call to a child does not wait for that.
step<bool> keep_session(call& current);

} // namespace graph_os::serving
