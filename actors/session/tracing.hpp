#pragma once

#include "actors/session/call.hpp"

/// A call's span, by OpenTelemetry's conventions for MCP servers.
namespace graph_os::serving {

/// Sets `current.span` if the call is to be traced: as its caller says, or else by chance.
void begin_span(call& current);

/// Hands `current.span` to the exporter.
void end_span(call& current, const mcp::outcome& ending);

/// `meta`, an object or nothing, with `parent` as its trace context.
std::string with_trace_context(std::string_view meta, const span& parent);

} // namespace graph_os::serving
