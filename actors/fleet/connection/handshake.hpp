#pragma once

#include "actors/interfaces/connection.hpp"

namespace graph_os::fleet {

/// Finds out which era a child belongs to. It tries the likelier one first, and then the other.
class handshake {
public:
  enum class step : uint8_t { wait, discover, initialize, done, failed };

  handshake(config::child_protocol allowed, std::optional<mcp::revision> remembered);

  step begin();

  // How `server/discover` and `initialize` ended.
  step discovered(const call_result& ending);
  step initialized(const call_result& ending);

  /// The child has said nothing for a while, as some older ones do when they are probed.
  step silence();

  /// Whether the child has been probed and has not said which era it is of. Some older ones exit
  /// then, and are worth starting again without the probe.
  bool may_have_died_of_probe() const;

  // Once done.
  mcp::revision revision() const { return revision_; }
  const child_listing& greeting() const { return greeting_; }

  // Once failed.
  const connection_failure& failure() const { return failure_; }

private:
  enum class progress : uint8_t { unsent, pending, accepted, refused };

  step next();
  step refused(progress& attempt, const call_result& ending);
  void accept(progress& attempt, mcp::revision revision, const wire::object& result,
              std::string_view server_info);

  bool legacy_first_;
  bool probed_ = false;
  bool asked_again_ = false;
  progress discover_;
  progress initialize_;
  mcp::revision revision_ = mcp::modern;
  child_listing greeting_;
  connection_failure failure_;
};

} // namespace graph_os::fleet
