#pragma once

#include "actors/interfaces/connection.hpp"
#include "actors/interfaces/link.hpp"

namespace graph_os::fleet {

/// Spells messages for a child of one revision.
struct dialect {
  mcp::revision revision = mcp::modern;
  bool remote = false;
  bool roots = false;

  bool modern() const { return revision == mcp::modern; }

  /// The request's id is its progress token too.
  upstream::outgoing request(upstream::request_id id, const child_request& from) const;

  upstream::outgoing notification(std::string_view method, std::string_view params = {}) const;

  /// The response to the child's request `id`. An outcome that is no result becomes an error.
  upstream::outgoing response(std::string_view id, const mcp::outcome& ending) const;

  /// What every child is told that we can do, whoever calls: its tool list may depend on it.
  std::string_view declared_capabilities() const;

  child_request initialize() const;
};

/// Whether the log level `a` lets more through than `b`, where an empty one lets nothing through.
bool more_verbose(std::string_view a, std::string_view b);

} // namespace graph_os::fleet
