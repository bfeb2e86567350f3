#include "actors/session/methods.hpp"

#include <algorithm>

#include "actors/session/session.hpp"
#include "config/base/text.hpp"

namespace graph_os::serving {
namespace {

/// How long a client of 2026-07-28 may keep a list that no starting child is about to change.
constexpr int64_t list_lifetime_ms = 10'000;

wire::writer introduction(const call& current) {
  wire::writer out;
  out.raw("capabilities",
          R"({"tools":{"listChanged":true},"prompts":{"listChanged":true},)"
          R"("resources":{"subscribe":true,"listChanged":true},"logging":{},"completions":{}})")
      .text("instructions", current.catalog->instructions(current.who()));
  return out;
}

step<mcp::outcome> initialize(call& current) {
  current.owner.subscribers.start_session(current);
  auto members = introduction(current);
  co_return own_result(current,
                       members.text("protocolVersion", mcp::to_string(current.client.revision))
                           .raw("serverInfo", mcp::implementation()));
}

step<mcp::outcome> discover(call& current) {
  auto members = introduction(current);
  co_return own_result(current, members.raw("supportedVersions", supported_revisions()));
}

step<mcp::outcome> ping(call&) {
  co_return mcp::result{wire::payload{"{}"}};
}

step<mcp::outcome> set_log_level(call& current) {
  auto level = wire::to_string(current.params()["level"]);
  if (!log_rank(level))
    co_return invalid_params("Invalid params: level must be a log level, such as \"info\"");
  current.owner.memory().client->log_level = level;
  co_return mcp::result{wire::payload{"{}"}};
}

step<mcp::outcome> list_tools(call& current) {
  if (!wire::to_string(current.params()["cursor"]).empty())
    co_return invalid_params("Invalid params: this list has one page, and so no cursor");
  // A session that has come from another replica may have loaded what this one has yet to list.
  bool lacks_loaded = std::ranges::any_of(current.owner.memory().mounted, [&](const auto& one) {
    return !current.catalog->find_tool(current.who(), one.first);
  });
  auto awaited = lacks_loaded ? await_listings::of::fleet : await_listings::of::always_loaded;
  co_await await_children(current, awaited);
  bool modern = current.client.is_modern();
  std::vector<std::string_view> listed;
  for (const auto* tool : tools_to_list(*current.catalog, current.who(),
                                        modern ? nullptr : &current.owner.memory().mounted))
    listed.emplace_back(tool->listed);
  wire::writer members;
  members.raw("tools", wire::array_of(listed));
  if (modern && current.catalog->settled())
    members.number("ttlMs", list_lifetime_ms);
  co_return own_result(current, members);
}

step<mcp::outcome> unknown_method(call& current) {
  co_return rpc::make_failure(
      rpc::method_not_found,
      fmt::format("Method not found in {}: {}", mcp::to_string(current.client.revision),
                  shortened(current.request.message.method, 100)));
}

enum class eras : uint8_t { both, legacy, modern };

struct method {
  std::string_view name;
  eras served;
  bool audited;
  method_steps steps;
};

constexpr std::array<method, 15> method_table{{
    {"tools/call", eras::both, true, call_tool},
    {"tools/list", eras::both, false, list_tools},
    {"prompts/list", eras::both, false, list_prompts},
    {"prompts/get", eras::both, true, get_prompt},
    {"completion/complete", eras::both, true, complete},
    {"resources/list", eras::both, true, list_resources},
    {"resources/templates/list", eras::both, true, list_resources},
    {"resources/read", eras::both, true, read_resource},
    {"resources/subscribe", eras::legacy, true, subscribe},
    {"resources/unsubscribe", eras::legacy, true, unsubscribe},
    {"initialize", eras::legacy, false, initialize},
    {"ping", eras::legacy, false, ping},
    {"logging/setLevel", eras::legacy, false, set_log_level},
    {"server/discover", eras::modern, false, discover},
    // It audits its start itself, since it may last for days.
    {"subscriptions/listen", eras::modern, false, listen},
}};

} // namespace

step<mcp::outcome> run_method(call& current) {
  auto other_era = current.client.is_modern() ? eras::legacy : eras::modern;
  for (const auto& [name, served, audited, steps] : method_table)
    if (name == current.request.message.method && served != other_era)
      return audited ? governed(current, steps) : steps(current);
  return unknown_method(current);
}

step<bool> await_children(call& current, await_listings::of children, std::string name) {
  if (current.catalog->settled() || current.cancelled)
    co_return false;
  auto& owner = current.owner;
  auto waiting = std::make_shared<answer<snapshot_ptr>>();
  auto pass_on = [waiting](expected<snapshot_ptr> snapshot) {
    waiting->deliver(std::move(snapshot));
  };
  owner.services().catalog.send(await_listings{children, current.request.caller, std::move(name),
                                               owner.then<snapshot_ptr>(pass_on)});
  on_cancel stop{current, [waiting] { *waiting = {}; }};
  auto newer = co_await ask<snapshot_ptr>(
      owner, [&](answer<snapshot_ptr> reply) { *waiting = std::move(reply); });
  current.catalog = newer.value_or(current.owner.services().snapshots.get());
  co_return true;
}

std::vector<const tool_record*> tools_to_list(const catalog_snapshot& catalog, const caller& who,
                                              const mounted_tools* mounted) {
  auto tools = catalog.listed_tools(who);
  if (mounted)
    for (const auto& [name, unloads_itself] : *mounted)
      if (const auto* tool = catalog.find_tool(who, name); tool && !tool->always_listed)
        tools.push_back(tool);
  return tools;
}

mcp::result own_result(const call& current, wire::writer& members) {
  if (current.client.is_modern())
    members.raw("_meta",
                wire::writer{}.raw(mcp::meta::server_info, mcp::implementation()).finish());
  return {wire::payload{members.finish()}};
}

} // namespace graph_os::serving
