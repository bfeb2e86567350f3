#include "transports/upstream/http/reply.hpp"

#include <algorithm>

#include "config/base/text.hpp"

namespace graph_os::upstream::http {
namespace {

/// The statuses that a server or proxy gives before any tool runs. A 5xx may come after.
bool precedes_running(int status) {
  constexpr std::array statuses{400, 401, 402, 403, 404, 405, 406, 407, 410,
                                411, 413, 414, 415, 421, 422, 426, 429, 431};
  return std::ranges::contains(statuses, status);
}

wire::object error_in(const reply& answer) {
  return wire::object{wire::object{trim(answer.body)}["error"]};
}

/// The child's own words are left out: a page of a proxy may hold addresses and credentials.
std::string status_cause(const reply& answer) {
  switch (answer.status) {
    case 401:
      return "the child does not accept our credentials (HTTP 401); " + answer.advice;
    case 403:
      return "the child denies access (HTTP 403); " + answer.advice;
    case 404:
    case 405:
      return fmt::format("the child has no MCP endpoint at the entry's \"url\" (HTTP {})",
                         answer.status);
    case 413:
      return "the request is too large for the child (HTTP 413)";
    case 429: {
      auto seconds = wire::to_integer(answer.retry_after);
      return fmt::format("the child limits our rate (HTTP 429){}",
                         seconds ? fmt::format(", and asks us to wait {} s", *seconds) : "");
    }
    default:
      return fmt::format("the child {} (HTTP {})",
                         answer.status >= 500 ? "failed" : "refused the request", answer.status);
  }
}

std::string cause_of(const reply& answer) {
  if (answer.lacks_token)
    return answer.advice;
  if (answer.status >= 400)
    return status_cause(answer);
  if (!answer.failure.empty())
    return answer.failure;
  if (!answer.ok())
    return status_cause(answer);
  if (answer.type == content::other)
    return fmt::format("the child's answer (HTTP {}) is neither JSON nor an event stream",
                       answer.status);
  return "the child's answer ended without a response";
}

} // namespace

content content_of(std::string_view header) {
  auto type = lower(trim(header.substr(0, header.find_first_of(";,"))));
  if (type == "text/event-stream")
    return content::events;
  return type == "application/json" ? content::json : content::other;
}

bool reply::lost_session() const {
  if (status != 400)
    return status == 404;
  // Servers that follow the TypeScript SDK's examples say it with a 400.
  auto message = lower(wire::to_string(error_in(*this)["message"]));
  return rpc_error() == -32000 &&
         (message.contains("valid session id") || message.contains("server not initialized"));
}

std::optional<int> reply::rpc_error() const {
  if (!turned_away() || wire::object{trim(body)}["jsonrpc"].empty())
    return std::nullopt;
  auto code = wire::to_integer(error_in(*this)["code"]);
  return code ? std::optional{static_cast<int>(*code)} : std::nullopt;
}

bool reply::is_modern_error() const {
  auto code = rpc_error().value_or(0);
  return code == rpc::unsupported_version || code == rpc::header_mismatch ||
         code == rpc::missing_capability || (code == rpc::method_not_found && status == 404);
}

request_failed reply::explain(request_id request) const {
  return {request, cause_of(*this), status, sent && !precedes_running(status)};
}

bool responds_to(std::string_view text, request_id request) {
  // A large text is not read to its end on the loop, and its id may be there.
  auto start = trim(text).substr(0, rpc::large_text);
  auto responds = [&](std::string_view message) {
    wire::object fields{message};
    if (fields["result"].empty() && fields["error"].empty())
      return false;
    auto id = fields["id"];
    return id.empty() ? text.size() > rpc::large_text
                      : wire::to_integer(id) == static_cast<int64_t>(request);
  };
  return responds(start) || std::ranges::any_of(wire::elements(start), responds);
}

} // namespace graph_os::upstream::http
