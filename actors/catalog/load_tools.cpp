#include <fmt/format.h>

#include "actors/catalog/discovery.hpp"
#include "config/base/text.hpp"

namespace graph_os::cataloguing {
namespace {

constexpr size_t max_instructions_bytes = 4000;

/// Finding what was meant takes a search, so only the first few mistakes get one.
constexpr size_t most_suggestions = 10;

std::string names_array(const std::vector<std::string>& names) {
  return dump(json(names));
}

std::string unknown_tool_text(const builtin_call& call, std::string_view name) {
  auto near = call.catalog->nearest_tools(*call.caller, name);
  if (near.empty())
    return "There is no such tool. Search with find_tools.";
  return fmt::format("There is no such tool. Did you mean {}?", fmt::join(near, " or "));
}

/// What a tool's child tells its clients, as JSON text; empty when it says nothing.
std::string child_instructions(const builtin_call& call, const tool_record& tool) {
  auto owner = catalog_of(call).tools()->shelf_of(tool.server);
  if (!owner || owner->listing->instructions.empty())
    return "";
  return wire::quote(shortened(owner->listing->instructions, max_instructions_bytes));
}

class loader {
public:
  loader(const builtin_call& call, reply_limits limits) : call_{call}, limits_{limits} {}

  mcp::result run() {
    for (const auto& name : member(call_.arguments, "tools"))
      load_tool(name.get_ref<const std::string&>());
    for (const auto& name : member(call_.arguments, "servers"))
      load_server(name.get_ref<const std::string&>());
    return reply();
  }

private:
  void refuse(const std::string& name, std::string_view why) {
    failed_[shortened(name, 100)] = why;
  }

  void load_tool(const std::string& name) {
    if (const auto* tool = catalog_of(call_).find_tool(*call_.caller, name))
      load(name, {tool});
    else
      refuse(name, failed_.size() < most_suggestions ? unknown_tool_text(call_, name)
                                                     : "There is no such tool.");
  }

  void load_server(const std::string& name) {
    auto server = named_server(call_, name);
    if (!server)
      return refuse(name, server.error().message);
    if (!servers_.insert(*server).second)
      return;
    auto tools = catalog_of(call_).tools_of(*call_.caller, **server);
    auto trouble = catalog_of(call_).trouble_of(**server);
    if (tools.empty())
      return refuse(name, trouble.empty() ? "It has no tools that you may use." : trouble);
    load(name, tools);
  }

  /// All of `tools`, or none.
  void load(const std::string& asked_for, const std::vector<const catalog_tool*>& tools) {
    if (call_.mounted != nullptr) {
      auto& mounted = *call_.mounted;
      auto added = std::count_if(tools.begin(), tools.end(), [&](const auto* tool) {
        return !tool->always_listed && !mounted.contains(tool->name);
      });
      if (mounted.size() + added > limits_.mounted_tools)
        return refuse(
            asked_for,
            fmt::format("Not loaded: {} more would pass the limit of {} loaded tools a "
                        "session. Use unload_tools, or call_tool, which needs no loading.",
                        added, limits_.mounted_tools));
      bool once = member(call_.arguments, "auto_unload") == true;
      for (const auto* tool : tools)
        if (!tool->always_listed && mounted.insert_or_assign(tool->name, once).second)
          exposed_.push_back(tool->name);
    }
    for (const auto* tool : tools)
      if (seen_.insert(tool).second)
        loaded_.push_back(tool);
  }

  mcp::result reply() const {
    wire::writer out;
    auto exposed = names_array(exposed_);
    auto failed = dump(failed_);
    out.raw("newly_exposed", exposed).raw("failed", failed);
    out.number("session_total", call_.mounted != nullptr ? std::ssize(*call_.mounted) : 0);

    auto used = exposed.size() + failed.size() + 600;
    std::vector<std::string_view> definitions;
    std::set<std::string_view> instructed;
    wire::writer instructions;
    for (const auto* tool : loaded_) {
      auto told = instructed.contains(tool->server) ? "" : child_instructions(call_, *tool);
      used += tool->listed.size() + 1 + (told.empty() ? 0 : told.size() + tool->server.size() + 4);
      if (used > limits_.inline_bytes && loaded_.size() > 1)
        break;
      definitions.emplace_back(tool->listed);
      if (instructed.insert(tool->server).second && !told.empty())
        instructions.add({wire::quote(tool->server), told});
    }
    out.raw("definitions", wire::array_of(definitions));
    out.raw("instructions", instructions.empty() ? "" : instructions.finish());
    return mcp::structured_result(out.finish(), note(loaded_.size() - definitions.size()));
  }

  std::string note(size_t left_out) const {
    if (loaded_.empty())
      return "Nothing was loaded.";
    std::string text =
        call_.mounted != nullptr
            ? "If these tools do not appear in your tool list, run them with "
              "call_tool, or call_read_tool for those that only read."
            : "Your tool list cannot change on this connection. Run these tools with "
              "call_tool, or call_read_tool for those that only read.";
    if (left_out > 0)
      text += fmt::format(
          " {} definitions did not fit: get_tool_schema(name), through call_read_tool, gives each.",
          left_out);
    return text;
  }

  const builtin_call& call_;
  reply_limits limits_;
  json failed_ = json::object();
  std::vector<std::string> exposed_;
  std::vector<const catalog_tool*> loaded_;
  std::set<const catalog_tool*> seen_;
  std::set<const server_record*> servers_;
};

mcp::result answer_unloading(const builtin_call& call) {
  mounted_tools nothing;
  auto& mounted = call.mounted != nullptr ? *call.mounted : nothing;
  std::vector<std::string> unloaded;
  auto unload = [&](const std::string& name) {
    if (mounted.erase(name) > 0)
      unloaded.push_back(name);
  };
  for (const auto& name : member(call.arguments, "tools"))
    unload(name.get<std::string>());
  for (const auto& name : member(call.arguments, "servers"))
    if (auto server = named_server(call, name.get_ref<const std::string&>()))
      for (const auto* tool : catalog_of(call).tools_of(*call.caller, **server))
        unload(tool->name);
  return mcp::structured_result(wire::writer{}
                                    .raw("unloaded", names_array(unloaded))
                                    .number("session_total", std::ssize(mounted))
                                    .finish());
}

mcp::outcome answer_schema(const builtin_call& call) {
  auto name = string_member(call.arguments, "name");
  const auto* tool = catalog_of(call).find_tool(*call.caller, name);
  if (tool == nullptr)
    return mcp::refusal{mcp::refusal_code::unknown_tool, unknown_tool_text(call, name)};
  return mcp::structured_result(
      wire::writer{}
          .add_all(wire::object{tool->listed}, {"icons"})
          .raw("outputSchema", wire::object{tool->definition.text()}["outputSchema"])
          .text("server", server_name(*tool))
          .text("tool", tool->own_name)
          .text("tier", to_string(tool->tier))
          .raw("instructions", child_instructions(call, *tool))
          .finish());
}

std::string selection_schema(std::string_view more_properties) {
  return fmt::format(R"({{
    "type": "object",
    "properties": {{
      "tools": {{"type": "array", "items": {{"type": "string"}}, "maxItems": 1000,
                "description": "Prefixed names"}},
      "servers": {{"type": "array", "items": {{"type": "string"}}, "maxItems": 100,
                  "description": "All tools of these servers"}}{}}},
    "additionalProperties": false}})",
                     more_properties);
}

} // namespace

builtin load_tools(reply_limits limits) {
  return {
      .name = "load_tools",
      .description =
          "Add tools to your tool list and get their full definitions. Optional: call_tool "
          "runs any tool without loading it.",
      .input_schema = selection_schema(R"(, "auto_unload": {"type": "boolean", "default": false,
            "description": "Unload each tool after one call"})"),
      .resident = true,
      .awaits_fleet = true,
      .handler = [limits](builtin_call call) { call.reply.deliver(loader{call, limits}.run()); }};
}

builtin unload_tools() {
  return {.name = "unload_tools",
          .description = "Remove loaded tools from your tool list.",
          .input_schema = selection_schema(""),
          .resident = true,
          .handler = [](builtin_call call) { call.reply.deliver(answer_unloading(call)); }};
}

builtin get_tool_schema() {
  return {.name = "get_tool_schema",
          .description = "Get a tool's full definition, with its input schema and output schema.",
          .input_schema = R"({
            "type": "object",
            "properties": {"name": {"type": "string", "description": "The prefixed name"}},
            "required": ["name"],
            "additionalProperties": false})",
          .awaits_fleet = true,
          .handler = [](builtin_call call) { call.reply.deliver(answer_schema(call)); }};
}

} // namespace graph_os::cataloguing
