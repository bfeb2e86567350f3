#include "actors/catalog/discovery.hpp"
#include "actors/catalog/embedder.hpp"
#include "config/base/text.hpp"

namespace graph_os::cataloguing {
namespace {

constexpr size_t default_hits = 8;
constexpr size_t most_hits = 50;
constexpr size_t hit_description_bytes = 300;

/// A reply may take this much, and the second amount more for each hit beyond the default.
constexpr size_t default_reply_bytes = 11'000;
constexpr size_t bytes_per_further_hit = 1000;

constexpr std::string_view how_to_call =
    "Call a tool by its prefixed_name: with call_read_tool if its tier is read, otherwise with "
    "call_tool.";
constexpr std::string_view how_to_get_schema =
    " For a hit without inputSchema, get it first: call_read_tool(name=\"get_tool_schema\", "
    "arguments={\"name\": prefixed_name}).";

std::string advice(const builtin_call& call, const found_tools& found) {
  if (found.convincing)
    return std::string{how_to_call};
  return fmt::format(
      "{} Search again in other words, or browse with list_catalog(server). Servers: {}.{}{}",
      found.hits.empty() ? "No tool matches this search."
                         : "No good match: these tools have little in common with the search.",
      catalog_of(call).name_servers(*call.caller, 1000), found.hits.empty() ? "" : " ",
      found.hits.empty() ? "" : how_to_call);
}

size_t wanted_hits(const builtin_call& call) {
  const auto& top_k = member(call.arguments, "top_k");
  return top_k.is_number() ? static_cast<size_t>(std::min<double>(top_k.get<double>(), most_hits))
                           : default_hits;
}

mcp::result answer_search(const builtin_call& call, reply_limits limits,
                          std::span<const float> similarity) {
  auto query = string_member(call.arguments, "query");
  auto count = wanted_hits(call);
  auto found = catalog_of(call).search(*call.caller, query, count, similarity);
  auto note = advice(call, found);
  auto echoed = wire::quote(shortened(query, 1500));
  auto unavailable = unavailable_servers(call, 1500);

  std::vector<std::string> hits;
  std::vector<std::string_view> schemas;
  auto used = 100 + echoed.size() + unavailable.size() + note.size() + how_to_get_schema.size();
  for (auto [tool, score] : found.hits) {
    wire::object listed{tool->listed};
    wire::writer out{2 * hit_description_bytes};
    out.text("server", server_name(*tool));
    describe_tool(out, call, *tool, listed, hit_description_bytes);
    hits.push_back(out.raw("score", fmt::format("{:.3f}", score)).finish());
    schemas.push_back(listed["inputSchema"]);
    used += hits.back().size() + 1;
  }

  constexpr std::string_view schema_key = R"(,"inputSchema":)";
  auto budget = std::min(
      limits.inline_bytes,
      default_reply_bytes + bytes_per_further_hit * (count - std::min(count, default_hits)));
  bool all_fit = true;
  for (size_t i = 0; i < hits.size(); ++i) {
    auto size = schema_key.size() + schemas[i].size();
    if (used + size > budget) {
      all_fit = false;
      continue;
    }
    hits[i].pop_back();
    hits[i].append(schema_key).append(schemas[i]).push_back('}');
    used += size;
  }
  return mcp::structured_result(wire::writer{used}
                                    .raw("query", echoed)
                                    .number("count", std::ssize(hits))
                                    .flag("good_match", found.convincing)
                                    .raw("results", wire::array_of(hits))
                                    .raw("unavailable", unavailable)
                                    .finish(),
                                note.append(all_fit ? "" : how_to_get_schema));
}

/// The session's own list may change once the handler has returned, so the search takes a copy.
void search_with_vectors(builtin_call call, reply_limits limits) {
  auto mounted = call.mounted != nullptr ? *call.mounted : mounted_tools{};
  const auto& catalog = catalog_of(call);
  std::string query{string_member(call.arguments, "query")};
  auto vectors = catalog.vectors();
  auto tools = catalog.tools();
  vectors->compare(tools, std::move(query),
                   [call = std::move(call), mounted = std::move(mounted),
                    limits](const std::vector<float>& similarity) mutable {
                     call.mounted = &mounted;
                     call.reply.deliver(answer_search(call, limits, similarity));
                   });
}

} // namespace

builtin find_tools(reply_limits limits) {
  return {.name = "find_tools",
          .description =
              "Search all servers' tools by what you need to do. Returns the best matches with "
              "their input schemas; run one with call_read_tool or call_tool. Use this first.",
          .input_schema = R"({
            "type": "object",
            "properties": {
              "query": {"type": "string",
                        "description": "The action and its object in a few words, or a tool's name"},
              "top_k": {"type": "integer", "minimum": 1, "default": 8,
                        "description": "How many tools to return, up to 50"}},
            "required": ["query"],
            "additionalProperties": false})",
          .resident = true,
          .awaits_fleet = true,
          .handler = [limits](builtin_call call) {
            if (catalog_of(call).vectors())
              return search_with_vectors(std::move(call), limits);
            call.reply.deliver(answer_search(call, limits, {}));
          }};
}

} // namespace graph_os::cataloguing
