#pragma once

#include "actors/protocol/message.hpp"
#include "actors/protocol/revision.hpp"

/// What the streamable transport asks of a message and the headers around it.
namespace graph_os::http {

/// The MCP headers of a request; empty where there is none.
struct mcp_headers {
  std::string_view version;
  std::string_view session;
  std::string_view method;
  std::string_view name;
};

enum class destination : uint8_t { sessionless, new_session, session };

/// Who serves this message. A failure is answered with 400.
std::expected<destination, rpc::failure> destination_of(const rpc::message& message,
                                                        const mcp_headers& headers);

/// What is wrong with the headers of a request within a session, if anything.
std::optional<rpc::failure> session_header_fault(const mcp_headers& headers);

/// Whether a sessionless request has the `_meta` that each must have.
bool has_required_meta(const rpc::message& request);

/// The HTTP status for a sessionless response with this error code, or 0 for a result.
int status_for(int error_code, bool required_meta);

/// The body of a POST: one message or, in 2025-03-26, a batch.
struct posted {
  std::vector<rpc::message> messages;
  bool is_batch = false;
};

/// One bad message refuses its whole batch, so that none of it runs.
std::expected<posted, rpc::rejection> read_posted(std::string body);

} // namespace graph_os::http
