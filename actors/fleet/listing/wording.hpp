#pragma once

#include "actors/protocol/outcome.hpp"
#include "config/catalog_file/entry.hpp"

/// The words in which the fleet says what went wrong.
namespace graph_os::fleet {

/// Why a request of our own got no result, in a few words.
std::string cause_of(const mcp::outcome& ending);

/// Such as "1.5 s".
std::string in_seconds(duration time);

/// A refusal that names the entry, the `cause` and the next step.
mcp::refusal refusal_from(const config::child_entry& entry, mcp::refusal_code code,
                          std::string_view cause, mcp::executed ran = mcp::executed::no);

} // namespace graph_os::fleet
