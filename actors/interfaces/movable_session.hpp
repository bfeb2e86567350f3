#pragma once

#include "actors/interfaces/session.hpp"
#include "actors/protocol/revision.hpp"

namespace graph_os {

/// Stores a session's record. The reply that depends on it waits for the answer.
using record_writer = std::function<void(std::string record, answer<void> written)>;

/// A session as the shared engine holds it.
struct stored_session {
  std::string record;

  /// How often it has been adopted.
  uint64_t moves = 0;
};

struct resumed_session {
  session_actor actor;
  mcp::revision revision = mcp::newest_legacy;
};

/// Also gives sessions that outlive their process.
class movable_sessions : public session_source {
public:
  /// Like `open`. The session hands each change of its record to `write`.
  virtual session_actor open_movable(std::string_view id, record_writer write) = 0;

  /// Carries a session on, and subscribes again in the name of `owner`. Nothing for a record that
  /// this release cannot read.
  virtual std::optional<resumed_session> resume(std::string_view id, stored_session stored,
                                                caller_ptr owner, record_writer write) = 0;
};

} // namespace graph_os
