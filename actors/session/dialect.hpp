#pragma once

#include <functional>

#include "actors/interfaces/session.hpp"
#include "actors/protocol/revision.hpp"

/// The client's edge: puts what the call path made into the client's revision.
namespace graph_os::serving {

client_reply to_reply(const rpc::message& request, mcp::revision revision,
                      const mcp::outcome& ending);

/// A child's `params` for elicitation, sampling or roots as the client gets them. A form's message
/// starts with the child's name, so that it cannot pass for our own confirmation.
std::string to_question(std::string_view method, std::string_view params, std::string_view server,
                        mcp::revision revision);

/// With the error -32042, an older child names links that a person must visit before the call is
/// repeated. These are those links as `inputRequests`; empty for any other error.
wire::payload required_links(const rpc::failure& failure);

/// A child's error with the child's name on each of those links.
rpc::failure with_marked_links(const rpc::failure& failure, std::string_view server);

/// Gives the new text of an object, or "" to leave it.
using rewrite = std::function<std::string(const wire::object&)>;

/// `object` with `change` applied to each element of its array `key`; "" when nothing changed.
std::string rewrite_each(const wire::object& object, std::string_view key, const rewrite& change);

/// A tool's or a prompt's result with `change` applied to each content block; "" when nothing
/// changed.
std::string rewrite_blocks(const wire::object& result, const rewrite& change);

} // namespace graph_os::serving
