#pragma once

#include <catch2/catch.hpp>

#include "actors/catalog/catalog.hpp"
#include "actors/schema/schema.hpp"
#include "tests/support/actors.hpp"
#include "tests/support/files.hpp"

namespace graph_os::test {

inline caller_ptr caller_with(scope_set scopes) {
  return std::make_shared<caller>(caller{.scopes = scopes});
}

inline json tool_named(const std::string& name, bool read_only = true,
                       const std::string& description = "Does a thing") {
  return {{"name", name},
          {"description", description},
          {"inputSchema", {{"type", "object"}}},
          {"annotations", {{"readOnlyHint", read_only}}}};
}

inline fleet_member starting_child(config::child_entry entry) {
  return {.entry = std::make_shared<config::child_entry>(std::move(entry)), .starting = true};
}

inline fleet_member child_with(config::child_entry entry, const std::vector<json>& tools) {
  auto listing = std::make_shared<child_listing>();
  for (const auto& tool : tools)
    listing->tools.emplace_back(dump(tool));
  return {.entry = std::make_shared<config::child_entry>(std::move(entry)), .listing = listing};
}

inline fleet_member child_named(const std::string& name, const std::vector<json>& tools) {
  return child_with({.name = name, .prefix = name}, tools);
}

/// A catalog actor on a runtime without threads, fed by hand.
struct catalog_rig {
  scratch_folder folder;
  config::settings settings = config::default_settings(folder.path());
  storage::engine_ptr engine = storage::sqlite_engine(folder.path());
  config::secrets_ptr secrets;
  runtime system{0};
  published<fleet_state> fleet{std::make_shared<fleet_state>()};
  probe<audit_actor> audit;
  std::optional<catalog_service> catalog;
  caller_ptr who = caller_with({scope::write, scope::file});
  mounted_tools mounted;

  /// Starts the catalog on first use.
  void show(fleet_state members) {
    fleet.set(std::make_shared<fleet_state>(std::move(members)));
    if (!catalog)
      catalog = start_catalog(system, settings, discovery_tools(settings), fleet, engine,
                              audit.address(), secrets);
    system.settle();
  }

  snapshot_ptr newest() const { return catalog.value().snapshots.get(); }
  const tool_record* find(std::string_view name) const { return newest()->find_tool(*who, name); }

  received<snapshot_ptr> await(await_listings::of children, const std::string& name = "") {
    received<snapshot_ptr> answered;
    catalog.value().actor.send(await_listings{children, who, name, answered.reply()});
    system.settle();
    return answered;
  }

  /// The whole result of a built-in.
  json result_of(std::string_view name, const json& arguments) {
    const auto* tool = find(name);
    REQUIRE(tool->input_schema->check(arguments).value_or("").empty());
    received<mcp::outcome> outcome;
    tool->builtin->handler({.caller = who,
                            .arguments = arguments,
                            .catalog = newest(),
                            .mounted = &mounted,
                            .reply = outcome.reply()});
    system.settle();
    const auto* refused = std::get_if<mcp::refusal>(&outcome.get().value());
    auto result = refused ? refused->to_result() : std::get<mcp::result>(*outcome.get());
    return json::parse(result.object.text());
  }

  json call(std::string_view name, const json& arguments) {
    return result_of(name, arguments).at("structuredContent");
  }

  std::string text_of(std::string_view name, const json& arguments) {
    std::string text;
    auto result = result_of(name, arguments);
    for (const auto& block : result.at("content"))
      text += string_member(block, "text");
    return text;
  }
};

} // namespace graph_os::test
