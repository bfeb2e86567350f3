#include "actors/fleet/fleet.hpp"

namespace graph_os {
namespace {

constexpr size_t most_withheld_shown = 50;

std::string withheld_tools(const server_record& record, const caller& who) {
  std::vector<std::string> shown;
  for (const auto& tool : record.withheld)
    if (who.scopes.covers(tool.tier) && shown.size() < most_withheld_shown)
      shown.push_back(
          wire::writer{}.text("tool", tool.own_name).text("reason", tool.reason).finish());
  return shown.empty() ? "" : wire::array_of(shown);
}

std::string status_text(const server_status& status, const server_record& record, const caller& who,
                        bool is_operator) {
  wire::writer out;
  auto text = [&](std::string_view key, std::string_view value) {
    out.raw(key, value.empty() ? "" : wire::quote(value));
  };
  auto count = [&](std::string_view key, size_t value) {
    out.number(key, static_cast<int64_t>(value));
  };
  text("server", status.server);
  text("state", status.state);
  text("breaker", status.breaker);
  text("transport", status.transport);
  text("revision", status.revision);
  count("connections", status.connections);
  count("in_flight", status.in_flight);
  count("queued", status.queued);
  count("restarts", status.restarts);
  text("last_error", status.last_error);
  out.raw("withheld", withheld_tools(record, who));
  if (is_operator) {
    // These count tools of every tier.
    count("tool_count", record.tool_count);
    count("listed_bytes", record.listed_bytes);
    out.raw("stderr", status.stderr_lines.empty() ? "" : dump(status.stderr_lines));
  }
  return out.finish();
}

mcp::outcome status_result(const fleet_report& report, const builtin_call& call) {
  const auto& who = *call.caller;
  bool is_operator = who.local || who.scopes.has(scope::admin);
  auto only = string_member(call.arguments, "server");
  std::vector<std::string> servers;
  for (const auto& status : report.servers) {
    const auto* record = call.catalog->find_server(status.server);
    if (record && record->visible_to(who) && (only.empty() || only == status.server))
      servers.push_back(status_text(status, *record, who, is_operator));
  }
  if (servers.empty() && !only.empty())
    return mcp::refusal{mcp::refusal_code::not_found,
                        "There is no such server. Leave \"server\" out to see them all."};
  wire::writer out;
  out.raw("servers", wire::array_of(servers));
  if (!report.catalog_problem.empty())
    out.text("catalog_error", is_operator ? report.catalog_problem
                                          : "the catalog file is broken; the fleet is as it was");
  return mcp::structured_result(out.finish());
}

} // namespace

builtin_list fleet_tools(fleet_actor fleet) {
  builtin status{
      .name = "multiplexer_status",
      .description =
          "Shows the health and status of each MCP server in the fleet: its state, circuit "
          "breaker, connections, queue, restarts, last error and withheld tools. Use it to find "
          "out why a server is unavailable, failing or slow.",
      .input_schema = R"({"type":"object","properties":{"server":{"type":"string",)"
                      R"("description":"Show only this server."}},"additionalProperties":false})",
      .handler = [fleet = std::move(fleet)](builtin_call call) {
        call.mounted = nullptr;
        fleet.send(report_fleet{[call = std::move(call)](expected<fleet_report> report) mutable {
          call.reply.deliver(
              report.transform([&](const auto& all) { return status_result(all, call); }));
        }});
      }};
  return {std::move(status)};
}

} // namespace graph_os
