#include "actors/protocol/message.hpp"

#include <algorithm>

#include "actors/protocol/revision.hpp"
#include "actors/protocol/tokens.hpp"
#include "config/base/text.hpp"

namespace graph_os::rpc {
namespace {

constexpr size_t longest_id = 1024;

bool is_id(std::string_view value) {
  return value.size() <= longest_id &&
         (wire::is_string(value) ||
          (wire::is_number(value) && value.find_first_of(".eE") == std::string_view::npos));
}

std::unexpected<rejection> invalid(std::string_view id, std::string_view why) {
  return std::unexpected{
      rejection{std::string{is_id(id) ? id : ""},
                make_failure(invalid_request, fmt::format("Invalid request: {}", why))}};
}

wire::writer envelope(std::string_view id, size_t content_size) {
  wire::writer out{content_size + id.size() + 64};
  out.raw("jsonrpc", "\"2.0\"").raw("id", id);
  return out;
}

} // namespace

int failure::code() const {
  return static_cast<int>(
      wire::to_integer(wire::object{object.text()}["code"]).value_or(internal_error));
}

std::string failure::message() const {
  return wire::to_string(wire::object{object.text()}["message"]);
}

failure make_failure(int code, std::string_view message, std::string_view data) {
  return {wire::payload{
      wire::writer{}.number("code", code).text("message", message).raw("data", data).finish()}};
}

bool message::names_revision() const {
  return !meta[mcp::meta::protocol_version].empty();
}

std::string salvage_id(std::string_view text) {
  std::string id{wire::object{trim(text)}["id"].substr(0, longest_id + 1)};
  return is_id(id) && !wire::check(id, wire::duplicate_keys::allow) ? id : "";
}

std::expected<wire::payload, rejection> check(std::string text, wire::duplicate_keys duplicates) {
  if (auto fault = wire::check(text, duplicates)) {
    if (!fault->syntax)
      return invalid(salvage_id(text), fault->message);
    // A child's broken answer ends the call that it names. A client's gets no id, as JSON-RPC says.
    return std::unexpected{
        rejection{duplicates == wire::duplicate_keys::allow ? salvage_id(text) : "",
                  make_failure(parse_error, "Parse error: " + fault->message)}};
  }
  wire::payload whole{std::move(text)};
  return whole.part(trim(whole.text()));
}

std::expected<message, rejection> read(wire::payload text) {
  if (!wire::is_object(text.text()))
    return invalid("", "a message is a JSON object");
  wire::object fields{text.text()};
  message read{.text = std::move(text), .id = fields["id"]};
  if (!wire::equals(fields["jsonrpc"], "2.0"))
    return invalid(read.id, R"("jsonrpc" must be "2.0")");
  auto method = fields["method"];
  if (method.empty()) {
    read.type = message::kind::response;
    read.result = fields["result"];
    read.error = fields["error"];
    if (wire::is_object(read.result) == wire::is_object(read.error))
      return invalid(read.id, R"(a message has a "method", or an object as "result" or "error")");
    auto& absent = wire::is_object(read.result) ? read.error : read.result;
    absent = {};
    return read;
  }
  if (!read.id.empty() && !is_id(read.id))
    return invalid("", R"("id" must be an integer or a string of at most 1 KB)");
  if (!wire::is_string(method))
    return invalid(read.id, R"("method" must be a string)");
  auto params = fields["params"];
  if (!params.empty() && !wire::is_object(params) && params != "null")
    return invalid(read.id, R"("params" must be an object)");
  read.type = read.id.empty() ? message::kind::notification : message::kind::request;
  read.method = wire::to_string(method);
  read.params = wire::object{params};
  read.meta = wire::object{read.params["_meta"]};
  return read;
}

std::expected<message, rejection> parse(std::string text, wire::duplicate_keys duplicates) {
  return check(std::move(text), duplicates).and_then(read);
}

std::string request(std::string_view id, std::string_view method, std::string_view params) {
  return envelope(id, method.size() + params.size())
      .text("method", method)
      .raw("params", params)
      .finish();
}

std::string notification(std::string_view method, std::string_view params) {
  return request({}, method, params);
}

std::string response(std::string_view id, std::string_view result) {
  return envelope(id, result.size()).raw("result", result).finish();
}

std::string response(std::string_view id, const failure& cause) {
  return envelope(id, cause.object.size()).raw("error", cause.object.text()).finish();
}

} // namespace graph_os::rpc
