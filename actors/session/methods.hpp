#pragma once

#include "actors/session/call.hpp"

/// The methods that a client can call.
namespace graph_os::serving {

/// Runs the method that the request names.
step<mcp::outcome> run_method(call& current);

using method_steps = step<mcp::outcome> (*)(call&);

/// The frame of every request that reaches a child or a tool: limits, `steps`, paging, audit.
step<mcp::outcome> governed(call& current, method_steps steps);

/// The steps of `tools/call`.
step<mcp::outcome> call_tool(call& current);

step<mcp::outcome> list_prompts(call& current);
step<mcp::outcome> get_prompt(call& current);
step<mcp::outcome> complete(call& current);
step<mcp::outcome> list_resources(call& current);
step<mcp::outcome> read_resource(call& current);
step<mcp::outcome> subscribe(call& current);
step<mcp::outcome> unsubscribe(call& current);
step<mcp::outcome> listen(call& current);

/// Waits for children that have never been seen, and takes the snapshot of that moment.
step<bool> await_children(call& current, await_listings::of children, std::string name = {});

/// What `tools/list` gives this caller. `mounted` is null without a session.
std::vector<const tool_record*> tools_to_list(const catalog_snapshot& catalog, const caller& who,
                                              const mounted_tools* mounted);

/// A result of graph-os's own with these members.
mcp::result own_result(const call& current, wire::writer& members);

/// Writes a `started` record, which a read needs only while the log is failing.
step<verdict> record_start(call& current);

/// Marks the call as turned away, for the audit log, and gives `ending` back.
mcp::outcome denied(call& current, mcp::outcome ending);

} // namespace graph_os::serving
