#include "transports/http/envelope.hpp"

#include "actors/protocol/batch.hpp"
#include "actors/protocol/headers.hpp"

namespace graph_os::http {
namespace {

constexpr auto modern_name = mcp::to_string(mcp::modern);

std::unexpected<rpc::failure> mismatch(std::string_view header, std::string_view value) {
  return std::unexpected{rpc::make_failure(
      rpc::header_mismatch, fmt::format("Header mismatch: the {} header {}", header,
                                        value.empty() ? "is missing" : "does not match the body"))};
}

std::expected<destination, rpc::failure> check_sessionless(const rpc::message& request,
                                                           const mcp_headers& headers) {
  auto version = request.meta[mcp::meta::protocol_version];
  if (wire::is_string(version) && !wire::equals(version, headers.version))
    return mismatch("MCP-Protocol-Version", headers.version);
  // The session actor refuses these, and names what is missing or which versions there are.
  if (!wire::is_string(version) || headers.version != modern_name)
    return destination::sessionless;
  if (headers.method != request.method)
    return mismatch("Mcp-Method", headers.method);
  auto key = mcp::named_by(request.method);
  if (auto name = key.empty() ? "" : request.params[key]; wire::is_string(name))
    if (auto sent = mcp::decode_header(headers.name); !sent || !wire::equals(name, *sent))
      return mismatch("Mcp-Name", headers.name);
  return destination::sessionless;
}

} // namespace

std::expected<destination, rpc::failure> destination_of(const rpc::message& message,
                                                        const mcp_headers& headers) {
  if (message.is_request() && message.names_revision())
    return check_sessionless(message, headers);
  if (message.is_request() && message.method == "initialize")
    return destination::new_session;
  if (headers.version == modern_name && headers.session.empty()) {
    if (message.type != rpc::message::kind::response)
      return destination::sessionless;
    return std::unexpected{rpc::make_failure(
        rpc::invalid_request, "Invalid request: in 2026-07-28 a client sends no responses")};
  }
  if (auto fault = session_header_fault(headers))
    return std::unexpected{*fault};
  return destination::session;
}

std::optional<rpc::failure> session_header_fault(const mcp_headers& headers) {
  if (headers.session.empty())
    return rpc::make_failure(rpc::invalid_request,
                             "The Mcp-Session-Id header is missing: send initialize first, or name "
                             "revision 2026-07-28 in _meta and in MCP-Protocol-Version");
  if (!headers.version.empty() &&
      mcp::parse_revision(headers.version).value_or(mcp::modern) == mcp::modern)
    return rpc::make_failure(
        rpc::invalid_request,
        "Unsupported MCP-Protocol-Version: within a session, send the one that initialize gave");
  return std::nullopt;
}

bool has_required_meta(const rpc::message& request) {
  return wire::is_string(request.meta[mcp::meta::protocol_version]) &&
         wire::is_object(request.meta[mcp::meta::capabilities]);
}

int status_for(int error_code, bool required_meta) {
  switch (error_code) {
    case rpc::method_not_found:
      return 404;
    case rpc::header_mismatch:
    case rpc::missing_capability:
    case rpc::unsupported_version:
      return 400;
    case rpc::invalid_params:
      return required_meta ? 200 : 400;
    default:
      return 200;
  }
}

std::expected<posted, rpc::rejection> read_posted(std::string body) {
  auto text = rpc::check(std::move(body), wire::duplicate_keys::refuse);
  if (!text)
    return std::unexpected{text.error()};
  posted read{.is_batch = wire::is_array(text->text())};
  if (!read.is_batch)
    return rpc::read(std::move(*text)).transform([&](rpc::message only) {
      read.messages.push_back(std::move(only));
      return std::move(read);
    });
  auto batch = rpc::read_batch(*text);
  if (!batch)
    return std::unexpected{batch.error()};
  for (auto& one : *batch) {
    if (!one)
      return std::unexpected{rpc::rejection{"", one.error().cause}};
    read.messages.push_back(std::move(*one));
  }
  return read;
}

} // namespace graph_os::http
