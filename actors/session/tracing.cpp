#include "actors/session/tracing.hpp"

#include "actors/session/session.hpp"
#include "actors/session/traceparent.hpp"
#include "config/base/crypto.hpp"
#include "config/secrets/mask.hpp"

namespace graph_os::serving {
namespace {

constexpr size_t longest_traceparent = 256;
constexpr size_t longest_trace_state = 512;
constexpr size_t longest_request_id = 64;

/// The text of a string or number that the caller chose, unless it is long or holds a secret.
std::string harmless_text(std::string_view value, size_t longest) {
  if (value.size() > longest + 2)
    return "";
  auto text = wire::is_string(value) ? wire::to_string(value) : std::string{value};
  return config::known_secrets().found_in(text) ? "" : text;
}

/// By the random id, so that no further number has to be drawn.
bool is_in_sample(const std::string& trace_id, size_t percent) {
  return std::stoul(trace_id.substr(24), nullptr, 16) % 100 < percent;
}

std::string error_type(const mcp::outcome& ending) {
  if (const auto* result = std::get_if<mcp::result>(&ending))
    return result->is_error() ? "tool_error" : "";
  if (const auto* refusal = std::get_if<mcp::refusal>(&ending))
    return std::string{to_string(refusal->code)};
  if (const auto* failure = std::get_if<rpc::failure>(&ending))
    return std::to_string(failure->code());
  return std::holds_alternative<mcp::cancelled>(ending) ? "cancelled" : "";
}

std::string transport_of(std::string_view way) {
  if (way == channel::task || way == channel::terminal)
    return "";
  return way == channel::stdio ? "pipe" : "tcp";
}

} // namespace

void begin_span(call& current) {
  const auto& meta = current.request.message.meta;
  auto of_message =
      traceparent::parse(wire::to_string(meta["traceparent"].substr(0, longest_traceparent)));
  auto of_request = traceparent::parse(current.request.traceparent);
  const auto& parent = of_message ? of_message : of_request;
  auto trace_id = parent ? parent->context.trace_id : random_id(16);
  if (parent ? !parent->sampled
             : !is_in_sample(trace_id, current.owner.settings().otel_traces_percent))
    return;
  auto& begun = *(current.span = std::make_unique<span>());
  begun.own = {std::move(trace_id), random_id(8)};
  begun.start = current.owner.system().wall_time();
  if (parent)
    begun.parent_id = parent->context.span_id;
  if (of_message && wire::is_string(meta["tracestate"]))
    begun.trace_state = harmless_text(meta["tracestate"], longest_trace_state);
  if (of_message && of_request && of_request->context.span_id != begun.parent_id)
    begun.link = of_request->context;
}

void end_span(call& current, const mcp::outcome& ending) {
  auto ended = std::move(current.span);
  const auto& record = *current.record;
  const auto& message = current.request.message;
  // The name of a tool that does not exist is only what the caller typed.
  auto tool = current.tool ? record.tool : "";
  auto error = error_type(ending);
  ended->name = tool.empty() ? message.method : fmt::format("{} {}", message.method, tool);
  ended->end = ended->start + (current.owner.now() - current.arrived);
  ended->failed = !error.empty();
  ended->attributes = {
      {"mcp.method.name", message.method},
      {"mcp.protocol.version", std::string{to_string(current.client.revision)}},
      {"mcp.session.id", record.session},
      {"gen_ai.operation.name", message.method == "tools/call" ? "execute_tool" : ""},
      {"gen_ai.tool.name", tool},
      {"jsonrpc.request.id", current.stage ? "" : harmless_text(message.id, longest_request_id)},
      {"network.transport", transport_of(record.channel)},
      {"error.type", error},
      {"rpc.response.status_code", std::holds_alternative<rpc::failure>(ending) ? error : ""},
      {"graph_os.call_id", record.call_id},
      {"graph_os.task_id", record.task_id},
      {"graph_os.server", record.server},
      {"graph_os.tier", record.tier ? std::string{to_string(*record.tier)} : ""},
      {"graph_os.outcome", std::string{record.outcome}}};
  current.owner.services().spans.send(export_span{std::move(ended)});
}

std::string with_trace_context(std::string_view meta, const span& parent) {
  return wire::with_member(wire::object{meta}, "traceparent",
                           wire::quote(traceparent{parent.own, true}.to_string()));
}

} // namespace graph_os::serving
