#include "actors/fleet/connection/dialect.hpp"

#include <algorithm>
#include <utility>

namespace graph_os::fleet {
namespace {

std::string meta_of(const dialect& spoken, std::string_view id, const child_request& from) {
  if (!spoken.modern() && !from.wants_progress)
    return from.meta;
  wire::writer meta{from.meta.size() + (spoken.modern() ? 320 : 48)};
  meta.add_all(wire::object{from.meta}).raw("progressToken", from.wants_progress ? id : "");
  if (spoken.modern()) {
    meta.text(mcp::meta::protocol_version, to_string(spoken.revision))
        .raw(mcp::meta::client_info, mcp::implementation())
        .raw(mcp::meta::capabilities,
             from.capabilities.empty() ? spoken.declared_capabilities() : from.capabilities.text());
    if (!from.log_level.empty())
      meta.text(mcp::meta::log_level, from.log_level);
  }
  return meta.finish();
}

/// Writes the message into one buffer, so that large arguments are copied once.
std::string request_text(const dialect& spoken, std::string_view id, const child_request& from) {
  auto meta = meta_of(spoken, id, from);
  auto members = std::string_view{from.params}.substr(0, from.params.rfind('}'));
  std::string text;
  text.reserve(members.size() + from.arguments.size() + meta.size() + 128);
  text.append(R"({"jsonrpc":"2.0","id":)").append(id).append(R"(,"method":")");
  text.append(from.method).append(R"(","params":)").append(members.empty() ? "{" : members);
  bool first = !members.contains('"');
  auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty())
      text.append(std::exchange(first, false) ? "" : ",").append(key).append(value);
  };
  add(R"("arguments":)", from.arguments.text());
  if (spoken.modern()) {
    add(R"("inputResponses":)", from.input_responses.text());
    add(R"("requestState":)", from.request_state.text());
  }
  add(R"("_meta":)", meta);
  text += "}}";
  return text;
}

} // namespace

upstream::outgoing dialect::request(upstream::request_id id, const child_request& from) const {
  upstream::outgoing message{request_text(*this, std::to_string(id), from), id, from.method};
  if (from.method != "initialize")
    message.revision = revision;
  if (remote && modern()) {
    message.headers = from.headers;
    if (auto key = mcp::named_by(from.method); !key.empty())
      message.headers.emplace_back(
          "Mcp-Name", mcp::encode_header(wire::to_string(wire::object{from.params}[key])));
  }
  return message;
}

upstream::outgoing dialect::notification(std::string_view method, std::string_view params) const {
  return {rpc::notification(method, params), 0, method, revision};
}

upstream::outgoing dialect::response(std::string_view id, const mcp::outcome& ending) const {
  upstream::outgoing message{.revision = revision};
  if (const auto* result = std::get_if<mcp::result>(&ending))
    message.text = rpc::response(id, result->object.text());
  else if (const auto* failure = std::get_if<rpc::failure>(&ending))
    message.text = rpc::response(id, *failure);
  else
    message.text =
        rpc::response(id, rpc::make_failure(rpc::internal_error, "The client gave no answer"));
  return message;
}

std::string_view dialect::declared_capabilities() const {
  if (!roots)
    return R"({"elicitation":{"form":{},"url":{}},"sampling":{}})";
  return modern()
             ? R"({"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{}})"
             : R"({"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{"listChanged":true}})";
}

child_request dialect::initialize() const {
  return {.method = "initialize",
          .params = wire::writer{}
                        .text("protocolVersion", to_string(revision))
                        .raw("capabilities", declared_capabilities())
                        .raw("clientInfo", mcp::implementation())
                        .finish()};
}

bool more_verbose(std::string_view a, std::string_view b) {
  constexpr std::array<std::string_view, 8> levels{"debug", "info",     "notice", "warning",
                                                   "error", "critical", "alert",  "emergency"};
  return !a.empty() && std::ranges::find(levels, a) < std::ranges::find(levels, b);
}

} // namespace graph_os::fleet
