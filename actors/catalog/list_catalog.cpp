#include <charconv>

#include "actors/catalog/discovery.hpp"
#include "config/base/crypto.hpp"

namespace graph_os::cataloguing {
namespace {

constexpr size_t page_bytes = 16'000;

/// Room for the totals, the cursor, the note and the last thing that goes on a page.
constexpr size_t page_margin = 1500;
constexpr size_t most_withheld_shown = 10;

/// Where a page starts. It holds a name, so that it outlasts a change of the fleet.
struct position {
  std::string server;
  size_t tool = 0;

  std::string to_cursor() const { return to_base64url(fmt::format("{}:{}", tool, server)); }

  static std::optional<position> from_cursor(std::string_view cursor) {
    if (cursor.empty())
      return position{};
    auto text = from_base64(cursor).value_or("");
    position read;
    auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), read.tool);
    if (problem != std::errc{} || *end != ':')
      return std::nullopt;
    read.server = text.substr(end + 1 - text.data());
    return read;
  }
};

std::string withheld_from(const caller& who, const server_record& server) {
  std::vector<std::string> shown;
  for (const auto& tool : server.withheld)
    if (who.scopes.covers(tool.tier) && shown.size() < most_withheld_shown)
      shown.push_back(wire::writer{}
                          .text("tool", tool.own_name)
                          .text("reason", one_line(tool.reason, 240))
                          .finish());
  return shown.empty() ? "" : wire::array_of(shown);
}

class catalog_page {
public:
  catalog_page(const builtin_call& call, bool with_tools, size_t budget)
      : call_{call}, catalog_{catalog_of(call)}, with_tools_{with_tools}, budget_{budget} {}

  mcp::result write(const std::vector<const server_record*>& servers, const position& start) {
    auto unavailable = unavailable_servers(call_, budget_ / 8);
    used_ = unavailable.size() + page_margin;
    size_t total_tools = 0;
    size_t unlisted_bytes = 0;
    for (const auto* server : servers) {
      auto tools = catalog_.tools_of(*call_.caller, *server);
      total_tools += tools.size();
      for (const auto* tool : tools)
        unlisted_bytes += is_mounted(call_, *tool) ? 0 : tool->listed.size();
      if (!next_ && server->entry->name >= start.server)
        add(*server, tools, server->entry->name == start.server ? start.tool : 0);
    }
    return mcp::structured_result(
        wire::writer{used_}
            .number("total_servers", std::ssize(servers))
            .number("total_tools", static_cast<int64_t>(total_tools))
            .number("bytes_spared", static_cast<int64_t>(unlisted_bytes))
            .raw("servers", wire::array_of(entries_))
            .raw("unavailable", unavailable)
            .raw("next_cursor", next_ ? wire::quote(next_->to_cursor()) : "null")
            .finish(),
        next_ ? "There is more: repeat this call with cursor set to next_cursor." : "");
  }

private:
  void add(const server_record& server, const std::vector<const catalog_tool*>& tools,
           size_t from) {
    const auto& entry = *server.entry;
    auto owned = catalog_.tools()->shelf_of(entry.name);
    auto about = one_line(owned ? owned->about : entry.description, 160);
    auto withheld = from == 0 ? withheld_from(*call_.caller, server) : "";
    used_ += 100 + entry.name.size() + entry.prefix.size() + about.size() + withheld.size();
    if (used_ > budget_ && !entries_.empty()) {
      next_ = position{entry.name, from};
      return;
    }
    std::vector<std::string> described;
    for (auto i = from; with_tools_ && i < tools.size() && !next_; ++i) {
      wire::writer out;
      describe_tool(out, call_, *tools[i], wire::object{tools[i]->listed}, 120);
      used_ += described.emplace_back(out.finish()).size() + 1;
      if (used_ > budget_ && i + 1 < tools.size())
        next_ = position{entry.name, i + 1};
    }
    entries_.push_back(wire::writer{}
                           .text("server", entry.name)
                           .text("prefix", entry.prefix)
                           .raw("description", about.empty() ? "" : wire::quote(about))
                           .number("tool_count", std::ssize(tools))
                           .flag("available", catalog_.trouble_of(server).empty())
                           .raw("tools", with_tools_ ? wire::array_of(described) : "")
                           .raw("withheld", withheld)
                           .finish());
  }

  const builtin_call& call_;
  const snapshot& catalog_;
  bool with_tools_;
  size_t budget_;
  size_t used_ = 0;
  std::vector<std::string> entries_;
  std::optional<position> next_;
};

mcp::outcome answer_listing(const builtin_call& call, reply_limits limits) {
  auto start = position::from_cursor(string_member(call.arguments, "cursor"));
  if (!start)
    return mcp::refusal{mcp::refusal_code::invalid_arguments,
                        "cursor: not a next_cursor of list_catalog. Leave it out to start again."};
  auto servers = catalog_of(call).servers_for(*call.caller);
  auto name = string_member(call.arguments, "server");
  if (!name.empty()) {
    auto one = named_server(call, name);
    if (!one)
      return mcp::refusal{mcp::refusal_code::not_found, one.error().message};
    servers = {*one};
  }
  const auto& include = member(call.arguments, "include_tools");
  return catalog_page{call, include.is_boolean() ? include == true : !name.empty(),
                      std::min(limits.inline_bytes, page_bytes)}
      .write(servers, *start);
}

} // namespace

builtin list_catalog(reply_limits limits) {
  return {
      .name = "list_catalog",
      .description = "List the servers, or one server's tools. To search, use find_tools.",
      .input_schema = R"({
            "type": "object",
            "properties": {
              "server": {"type": "string", "default": null, "description": "Only this server"},
              "include_tools": {"type": "boolean", "default": null,
                                "description": "By default, true only with a server"},
              "cursor": {"type": "string", "default": null, "description": "The last page's next_cursor"}},
            "additionalProperties": false})",
      .resident = true,
      .awaits_fleet = true,
      .handler = [limits](builtin_call call) { call.reply.deliver(answer_listing(call, limits)); }};
}

} // namespace graph_os::cataloguing
