#pragma once

#include <span>

#include "actors/interfaces/connection.hpp"

namespace graph_os::fleet {

/// Decides who hears a request or a log message that does not say which call it belongs to. In
/// doubt nobody does.
class audience {
public:
  /// `shared` says that several principals may use the connection.
  explicit audience(bool shared) : shared_{shared} {}

  /// Nobody waits for `call` any more, but the child may still be working on it.
  void abandoned(const child_request& call, instant now);

  /// The newest of the calls `in_flight`, oldest first, if all are of one session or there is only
  /// one; otherwise null.
  const child_request* pick(std::span<const child_request* const> in_flight, instant now) const;

private:
  bool shared_;

  /// Until when the child may speak for an abandoned call, by principal.
  std::map<std::string, instant> lingering_;
};

} // namespace graph_os::fleet
