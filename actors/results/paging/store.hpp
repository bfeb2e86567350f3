#pragma once

#include "actors/results/paging/page.hpp"
#include "actors/results/paging/shelf.hpp"

namespace graph_os::results {

/// What goes into the conversation, and the id of what was stored for it, if anything was.
using reply_and_id = std::pair<mcp::outcome, std::string>;

/// Stores `whole` when it is over the inline limit. A failure becomes a refusal. Blocks.
reply_and_id store_result(shelf& store, const principal& owner, const mcp::result& whole,
                          bool is_resource, size_t inline_bytes, timestamp now);

/// Answers `read_result`. Any plain page costs the same; `search` and `pointer` read all of the
/// result. A failure becomes a refusal. Blocks.
mcp::outcome read_result(shelf& store, const principal& reader, const selection& wanted,
                         size_t inline_bytes, timestamp now);

} // namespace graph_os::results
