#pragma once

#include "actors/session/call.hpp"
#include "actors/session/resource_uris.hpp"

/// The session's side of a request to a child.
namespace graph_os::serving {

/// Whom this call's connections belong to.
connection_owner owner_of(call& current, const server_record& server);

/// A read with what the client asked for: progress, log messages and trace context.
std::shared_ptr<child_request> request_for(const call& current, std::string_view method,
                                           std::string params);

/// Sends `request`, passes on what the child says and asks meanwhile, and sends it again for as
/// long as the child needs input. URIs in the result get `prefix`.
step<mcp::outcome> call_server(call& current, const server_record& server,
                               std::shared_ptr<child_request> request, std::string prefix);

/// Runs a function in the session's turn for each notification of a child, which may ask nothing
/// but `ask_for_roots`, if that is set.
std::shared_ptr<child_observer> notification_observer(
    std::function<void(std::string, wire::payload)> listener,
    std::function<void(answer<mcp::outcome>)> ask_for_roots = {});

} // namespace graph_os::serving
