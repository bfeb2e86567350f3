#pragma once

#include "actors/interfaces/catalog.hpp"

/// Two children may use one URI, so clients see a child's `URI` as `graph-os://SERVER/URI`.
/// Templates expand as before. The first entry with `prefix: ""` that has resources keeps its URIs
/// as they are.
namespace graph_os::serving {

/// What goes before this server's URIs.
std::string uri_prefix(const catalog_snapshot& catalog, const server_record& server);

struct located_resource {
  const server_record* server;
  std::string own_uri;

  /// What the client's spelling has before `own_uri`.
  std::string prefix;
};

/// The child that a client's URI or template belongs to. A child's own spelling, as a tool's text
/// may give it, is understood too when only one child that the caller sees has resources.
std::optional<located_resource> locate(const catalog_snapshot& catalog, const caller& who,
                                       std::string_view uri);

/// `object` with `prefix` before its string `key`; "" when there is nothing to change.
std::string with_prefix(const wire::object& object, std::string_view key, std::string_view prefix);

/// A result of a tool, a prompt or a resource with `prefix` before each URI in it.
mcp::result with_prefixed_uris(mcp::result result, std::string_view prefix);

} // namespace graph_os::serving
