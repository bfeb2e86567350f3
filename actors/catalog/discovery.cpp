#include "actors/catalog/discovery.hpp"

#include "actors/catalog/catalog.hpp"
#include "config/base/text.hpp"

namespace graph_os {

builtin_list discovery_tools(const config::settings& settings) {
  using namespace cataloguing;
  reply_limits limits{settings.result_inline_bytes, settings.mcp_max_mounted_tools};
  return {find_tools(limits), list_catalog(limits), load_tools(limits), unload_tools(),
          get_tool_schema()};
}

namespace cataloguing {

std::string_view server_name(const tool_record& tool) {
  return tool.builtin != nullptr ? std::string_view{"graph-os"} : tool.server;
}

std::string one_line(std::string_view text, size_t bytes) {
  std::string line;
  line.reserve(std::min(text.size(), bytes + 4));
  for (auto c : trim(text)) {
    if (static_cast<unsigned char>(c) > ' ')
      line += c;
    else if (!line.ends_with(' '))
      line += ' ';
    if (line.size() > bytes) {
      auto space = line.rfind(' ');
      return shortened(line, space != line.npos && space > bytes * 3 / 4 ? space : bytes);
    }
  }
  return line;
}

bool is_mounted(const builtin_call& call, const tool_record& tool) {
  return tool.always_listed || (call.mounted != nullptr && call.mounted->contains(tool.name));
}

void describe_tool(wire::writer& out, const builtin_call& call, const tool_record& tool,
                   const wire::object& listed, size_t description_bytes) {
  out.text("tool", shortened(tool.own_name, 256))
      .text("prefixed_name", tool.name)
      .text("description", one_line(wire::to_string(listed["description"]), description_bytes))
      .text("tier", to_string(tool.tier))
      .flag("mounted", is_mounted(call, tool));
}

std::string unavailable_servers(const builtin_call& call, size_t budget) {
  const auto& catalog = catalog_of(call);
  wire::writer out;
  size_t used = 0;
  size_t left_out = 0;
  for (const auto* server : catalog.troubled()) {
    if (!server->visible_to(*call.caller))
      continue;
    if (used > budget) {
      ++left_out;
      continue;
    }
    // Names matter more than reasons.
    auto name = wire::quote(shortened(server->entry->name, 100));
    auto reason = wire::quote(one_line(catalog.trouble_of(*server), used < budget / 2 ? 160 : 16));
    out.add({name, reason});
    used += name.size() + reason.size() + 2;
  }
  if (left_out > 0)
    out.text("…", fmt::format("{} more; multiplexer_status shows them all", left_out));
  return out.finish();
}

expected<const server_record*> named_server(const builtin_call& call, std::string_view name) {
  auto visible = catalog_of(call).servers_for(*call.caller);
  std::vector<std::string_view> names;
  for (const auto* server : visible) {
    if (server->entry->name == name)
      return server;
    names.emplace_back(server->entry->name);
  }
  for (const auto* server : visible)
    if (server->entry->prefix == name)
      return server;
  if (auto near = nearest(utf8_prefix(name, 100), names, 3); !near.empty())
    return fail("There is no such server. Did you mean \"{}\"?", near[0]);
  return fail("There is no such server. Servers: {}.",
              catalog_of(call).name_servers(*call.caller, 300));
}

} // namespace cataloguing
} // namespace graph_os
