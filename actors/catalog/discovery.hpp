#pragma once

#include "actors/catalog/snapshot.hpp"

/// The built-ins with which a model finds its way through the catalog.
namespace graph_os::cataloguing {

struct reply_limits {
  /// A reply is kept below this, because a paged one loses its structure.
  size_t inline_bytes = 0;
  size_t mounted_tools = 0;
};

builtin find_tools(reply_limits limits);
builtin list_catalog(reply_limits limits);
builtin load_tools(reply_limits limits);
builtin unload_tools();
builtin get_tool_schema();

// What their replies share.

/// Only the catalog actor makes snapshots.
inline const snapshot& catalog_of(const builtin_call& call) {
  return static_cast<const snapshot&>(*call.catalog);
}

/// The entry's name, or "graph-os" for a built-in.
std::string_view server_name(const tool_record& tool);

/// Whether the tool is in this caller's `tools/list`.
bool is_mounted(const builtin_call& call, const tool_record& tool);

/// Adds `tool`, `prefixed_name`, `description` (cut to `description_bytes`), `tier` and `mounted`.
void describe_tool(wire::writer& out, const builtin_call& call, const tool_record& tool,
                   const wire::object& listed, size_t description_bytes);

/// `text` on one line, cut between words.
std::string one_line(std::string_view text, size_t bytes);

/// An object that gives the reason for each server that cannot be used, in about `budget` bytes.
std::string unavailable_servers(const builtin_call& call, size_t budget);

/// The visible server with this name or prefix. The error names the nearest ones.
expected<const server_record*> named_server(const builtin_call& call, std::string_view name);

} // namespace graph_os::cataloguing
