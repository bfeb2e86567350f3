#pragma once

#include "config/catalog_file/entry.hpp"
#include "tools/graph-os/server_lists/server_lists.hpp"

namespace graph_os::server_lists {

/// A client's entry in the catalog's terms. Its credentials are still written out.
struct translation {
  /// The catalog keys, but for those of the target.
  json policy = json::object();
  config::child_entry entry;
  bool is_graph_os = false;

  /// What was left behind or read in a particular way.
  std::vector<std::string> notes;

  /// What a person has yet to supply.
  std::vector<std::string> needs;
};

/// An entry that cannot be used has `entry.problem` set.
translation translate(const listed_server& server, const json& inputs);

/// The entry as a member of "mcpServers", a key a line.
std::string entry_text(const translation& translated);

/// `text` with all that a secret's name may not hold replaced.
std::string as_secret_name(std::string_view text);

/// How `value` refers to a secret in place of `part`, which is the whole of it or a piece.
std::string secret_reference(std::string_view name, std::string_view part, std::string_view value);

} // namespace graph_os::server_lists
