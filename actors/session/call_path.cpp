// The one call path. `governed` and `call_tool`, at the end, name its steps in order.

#include <fmt/compile.h>

#include "actors/session/arguments.hpp"
#include "actors/session/children.hpp"
#include "actors/session/methods.hpp"
#include "actors/session/session.hpp"
#include "actors/session/tracing.hpp"
#include "config/base/log_fields.hpp"
#include "config/base/text.hpp"

namespace graph_os::serving {
namespace {

using mcp::refusal_code;

void open_record(call& current) {
  const auto& message = current.request.message;
  auto& record = *(current.record = std::make_shared<audit_record>());
  record.call_id =
      fmt::format(FMT_COMPILE("{}-{}"), current.owner.services().seal.process(), current.number);
  record.caller = current.request.caller;
  record.session = current.owner.memory().hash;
  record.channel = current.request.channel;
  if (current.stage)
    record.task_id = current.stage->task_id;
  if (message.method == "tools/call") {
    auto arguments = message.params["arguments"];
    record.tool = shortened(wire::to_string(message.params["name"]), 200);
    current.arguments = arguments.empty() || arguments == "null" ? wire::payload{"{}"}
                                                                 : message.text.part(arguments);
    record.arguments = current.arguments;
  } else {
    record.tool = message.method;
    record.tier = tier::read;
    record.arguments =
        wire::payload{wire::writer{}
                          .add_all(message.params, {"_meta", "requestState", "inputResponses"})
                          .finish()};
  }
}

verdict check_context(call& current) {
  if (current.who().expires < current.owner.system().wall_time())
    return mcp::refusal{
        refusal_code::unavailable,
        "The token that you call with has expired and was not renewed. A person can find "
        "the cause with `graph-os doctor --live`; then repeat this call."};
  if (current.owner.overloaded(current.who()))
    return mcp::refusal{
        refusal_code::busy,
        "Too many of your calls are in flight. Repeat this call when some have ended."};
  return std::nullopt;
}

std::string unknown_tool_text(const call& current, std::string_view name) {
  if (!current.who().scopes.has(scope::read))
    return fmt::format("Unknown tool: {}. Every tool needs the scope read.", shortened(name, 200));
  for (const auto& server : current.catalog->servers())
    if (!server.listing && !server.problem.empty() && server.visible_to(current.who()) &&
        name.starts_with(server.entry->prefix + "__"))
      return fmt::format("Unknown tool: {}. The server {} has not listed its tools: {}.",
                         shortened(name, 200), server.entry->name, server.problem);
  auto nearest = current.catalog->nearest_tools(current.who(), name);
  return fmt::format(
      "Unknown tool: {}.{} Use find_tools to search.", shortened(name, 200),
      nearest.empty() ? "" : fmt::format(" The nearest names are {}.", fmt::join(nearest, ", ")));
}

/// Sets `current.tool`, if the caller can see a tool of this name.
bool find_visible(call& current, const std::string& name) {
  current.tool = current.catalog->find_tool(current.who(), name);
  auto& record = *current.record;
  record.server = current.tool ? current.tool->server : "";
  record.tier = current.tool ? std::optional{current.tool->tier} : std::nullopt;
  return current.tool != nullptr;
}

step<bool> find_when_listed(call& current, const std::string& name) {
  co_await await_children(current, await_listings::of::owner, name);
  co_return find_visible(current, name);
}

/// The `arguments` of `call_tool`, which may be JSON text in a string.
expected<wire::payload> inner_arguments(const wire::payload& outer) {
  auto value = wire::object{outer.text()}["arguments"];
  if (wire::is_object(value))
    return outer.part(value);
  auto text = wire::to_string(value);
  if (trim(text).empty())
    return wire::payload{"{}"};
  if (auto fault = wire::check(text, wire::duplicate_keys::refuse))
    return fail("{}", fault->message);
  if (!wire::is_object(trim(text)))
    return fail("it is not an object");
  return wire::payload{std::string{trim(text)}};
}

/// Puts the tool that `call_tool` or `call_read_tool` names in its place.
step<verdict> forward(call& current) {
  auto most = *current.tool->builtin->forwards_up_to;
  if (auto no = co_await validate(current))
    co_return no;
  std::string name{string_member(current.parsed_arguments, "name")};
  auto unwrap = [outer = current.arguments] { return inner_arguments(outer); };
  auto arguments =
      co_await compute<expected<wire::payload>>(current.owner, current.arguments.size(), unwrap);
  if (!arguments)
    co_return mcp::refusal{
        refusal_code::invalid_arguments,
        fmt::format("\"arguments\" must be a JSON object, but {}.", arguments.error().message)};
  current.record->tool = shortened(name, 200);
  current.record->arguments = current.arguments = *arguments;
  if (!find_visible(current, name))
    co_await find_when_listed(current, name);
  if (!current.tool)
    co_return denied(current,
                     mcp::refusal{refusal_code::unknown_tool, unknown_tool_text(current, name)});
  if (current.tool->tier > most)
    co_return denied(
        current,
        mcp::refusal{refusal_code::unknown_tool,
                     fmt::format("{} is not of the read tier. Call it with call_tool.", name)});
  if (current.tool->builtin && current.tool->builtin->forwards_up_to)
    co_return mcp::refusal{refusal_code::invalid_arguments,
                           "\"name\" must be the tool to run, not another call_tool."};
  co_return std::nullopt;
}

/// Session context and visibility: finds the tool that this caller means.
step<verdict> resolve(call& current) {
  if (!wire::is_string(current.params()["name"]) || !wire::is_object(current.arguments.text()))
    co_return invalid_params("Invalid params: name must be a string, and arguments an object");
  auto name = wire::to_string(current.params()["name"]);
  if (!find_visible(current, name))
    co_await find_when_listed(current, name);
  if (current.cancelled)
    co_return mcp::cancelled{};
  if (!current.tool)
    co_return denied(current, invalid_params(unknown_tool_text(current, name)));
  if (const auto& sent = current.request.param_headers)
    if (auto mismatch =
            mcp::param_mismatch(current.tool->header_params, current.arguments.text(), *sent))
      co_return denied(current,
                       rpc::make_failure(rpc::header_mismatch, "Header mismatch: " + *mismatch));
  if (current.tool->builtin && current.tool->builtin->forwards_up_to)
    co_return co_await forward(current);
  co_return std::nullopt;
}

/// What a built-in needs before the gate: the fleet's first listings, and its own look at the call.
step<verdict> prepare_builtin(call& current) {
  if (current.tool->builtin->awaits_fleet) {
    auto name = current.tool->name;
    co_await await_children(current, await_listings::of::fleet);
    find_visible(current, name);
  }
  if (!current.tool->builtin->preview)
    co_return std::nullopt;
  auto look = [tool = current.tool->builtin, catalog = current.catalog,
               who = current.request.caller,
               arguments = current.arguments] { return tool->preview(*catalog, *who, arguments); };
  auto seen = co_await compute<expected<call_preview>>(current.owner, SIZE_MAX, look);
  if (!seen)
    co_return mcp::refusal{refusal_code::invalid_arguments, seen.error().message};
  current.preview = std::move(*seen);
  co_return std::nullopt;
}

mcp::refusal unaudited(const error& cause, mcp::executed ran) {
  return {refusal_code::audit_unavailable,
          fmt::format("The audit log cannot be written: {}. An operator must mend that first.",
                      cause.message),
          ran};
}

step<mcp::outcome> run_builtin(call& current) {
  auto& owner = current.owner;
  const auto& tool = *current.tool->builtin;

  auto abandoned = std::make_shared<std::atomic<bool>>();
  on_cancel tell{current, [abandoned] { *abandoned = true; }};
  auto* mounted = current.client.is_modern() ? nullptr : &owner.memory().mounted;
  auto mounted_before = mounted ? mounted->size() : 0;
  auto ending = co_await ask<mcp::outcome>(owner, [&](answer<mcp::outcome> reply) {
    // The reply is dropped when the handler throws, and that resumes this step with an error.
    try {
      tool.handler({current.request.caller, std::move(current.parsed_arguments), current.arguments,
                    current.catalog, mounted, abandoned, std::move(reply), current.record.get()});
    } catch (const std::exception& cause) {
      log::write_fields(log::level::error, fmt::format("{} failed: {}", tool.name, cause.what()),
                        {{"call_id", current.record->call_id}});
    }
  });
  if (mounted && mounted->size() != mounted_before)
    owner.subscribers.mounts_changed(current);
  co_return ending ? std::move(*ending) : lost(ending.error(), mcp::executed::unknown);
}

step<mcp::outcome> execute(call& current) {
  const auto& tool = *current.tool;
  if (tool.builtin)
    return run_builtin(current);
  auto request =
      request_for(current, "tools/call",
                  wire::writer{tool.own_name.size() + 16}.text("name", tool.own_name).finish());
  request->tier = tool.tier;
  request->arguments = current.arguments;
  request->headers = mcp::param_headers(tool.header_params, current.arguments.text());
  const auto& server = *current.catalog->find_server(tool.server);
  return call_server(current, server, std::move(request), uri_prefix(*current.catalog, server));
}

void unload_if_used_once(call& current) {
  auto& mounted = current.owner.memory().mounted;
  if (auto found = mounted.find(current.tool->name); found != mounted.end() && found->second) {
    mounted.erase(found);
    current.owner.subscribers.mounts_changed(current);
  }
}

bool needs_paging(const call& current, const mcp::result& result) {
  if (current.stage || result.object.size() <= current.owner.settings().result_inline_bytes)
    return false;
  return current.tool ? !(current.tool->builtin && current.tool->builtin->pages_itself)
                      : current.request.message.method == "resources/read";
}

step<mcp::outcome> page(call& current, mcp::result whole) {
  auto paged = co_await ask<paged_result>(current.owner, [&](answer<paged_result> reply) {
    auto of = current.tool ? page_result::of::tool_call : page_result::of::resource;
    current.owner.services().results.send(
        page_result{current.request.caller, of, std::move(whole), std::move(reply)});
  });
  if (!paged)
    co_return lost(paged.error(), mcp::executed::yes);
  current.record->result_id = std::move(paged->result_id);
  co_return std::move(paged->reply);
}

std::string_view outcome_name(const mcp::outcome& ending) {
  if (const auto* result = std::get_if<mcp::result>(&ending))
    return result->is_error() ? "tool_error" : "ok";
  if (const auto* refusal = std::get_if<mcp::refusal>(&ending))
    return to_string(refusal->code);
  if (std::holds_alternative<mcp::input_needed>(ending))
    return to_string(refusal_code::confirmation_required);
  return std::holds_alternative<rpc::failure>(ending) ? "rpc_error" : "cancelled";
}

mcp::executed has_run(const call& current, const mcp::outcome& ending) {
  if (const auto* refusal = std::get_if<mcp::refusal>(&ending))
    return refusal->ran;
  if (std::holds_alternative<mcp::result>(ending))
    return mcp::executed::yes;
  return current.reached_child ? mcp::executed::unknown : mcp::executed::no;
}

auto append(call& current, std::shared_ptr<const audit_record>& record, bool sync) {
  return ask<void>(current.owner, [&current, &record, sync](answer<void> written) {
    current.owner.services().audit.send(append_record{record, sync, std::move(written)});
  });
}

} // namespace

mcp::outcome denied(call& current, mcp::outcome ending) {
  current.record->outcome = "denied";
  return ending;
}

step<verdict> record_start(call& current) {
  auto started = std::make_shared<audit_record>(*current.record);
  started->outcome = "started";
  std::shared_ptr<const audit_record> record = std::move(started);
  auto written = co_await append(current, record, record->tier != tier::read);
  if (!written)
    co_return unaudited(written.error(), mcp::executed::no);
  co_return std::nullopt;
}

step<mcp::outcome> call_tool(call& current) {
  if (auto no = co_await resolve(current))
    co_return *no;
  if (auto no = co_await validate(current))
    co_return *no;
  if (current.tool->builtin)
    if (auto no = co_await prepare_builtin(current))
      co_return *no;
  if (auto no = co_await pass_gate(current))
    co_return *no;
  if (current.tool->tier != tier::read || *current.owner.services().audit_failing)
    if (auto no = co_await record_start(current))
      co_return *no;
  current.at_gate = false;
  if (current.cancelled)
    co_return mcp::cancelled{};
  auto ending = co_await execute(current);
  if (std::holds_alternative<mcp::result>(ending))
    unload_if_used_once(current);
  co_return ending;
}

step<mcp::outcome> governed(call& current, method_steps steps) {
  auto& services = current.owner.services();
  open_record(current);
  auto& record = *current.record;

  if (!services.limiter.admit(current.who().who.key, current.arrived, current.stage != nullptr)) {
    record.outcome = to_string(refusal_code::rate_limited);
    services.audit.send(count_rate_limited{current.record});
    co_return mcp::refusal{
        refusal_code::rate_limited,
        fmt::format("You may make {} calls a second. Repeat this call in a second.",
                    services.settings->rate_limit_per_second)};
  }

  if (services.spans)
    begin_span(current);
  mcp::outcome ending;
  if (auto no = check_context(current))
    ending = std::move(*no);
  else
    ending = co_await steps(current);

  if (const auto* result = std::get_if<mcp::result>(&ending)) {
    record.result_bytes = result->object.size();
    if (needs_paging(current, *result))
      ending = co_await page(current, *result);
  }

  if (record.outcome.empty())
    record.outcome = outcome_name(ending);
  record.took = current.owner.now() - current.arrived;
  std::shared_ptr<const audit_record> finished = current.record;
  auto written = co_await append(current, finished, false);
  if (!written)
    ending = unaudited(written.error(), has_run(current, ending));
  if (current.span)
    end_span(current, ending);
  co_return ending;
}

} // namespace graph_os::serving
