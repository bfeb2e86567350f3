#include "actors/catalog/snapshot.hpp"

#include <algorithm>

#include "config/base/text.hpp"

namespace graph_os::cataloguing {
namespace {

constexpr std::string_view lesson =
    "graph-os stands between you and a fleet of MCP servers, whose tools are not listed up front. "
    "To use one, first call find_tools with a few words for what you need to do. Then call the "
    "tool by its prefixed_name: through call_read_tool if its tier is read, otherwise through "
    "call_tool. Search again in other words before you conclude that no tool exists; list_catalog "
    "browses the servers. A write waits for a person to confirm it. A long result comes in pages, "
    "which read_result fetches.";

/// Clients cut instructions at about 2 KB.
constexpr size_t server_names_budget = 1300;

std::vector<std::shared_ptr<const ranking::segment>> segments_of(
    const std::vector<shelf_ptr>& all) {
  std::vector<std::shared_ptr<const ranking::segment>> segments;
  segments.reserve(all.size());
  for (const auto& one : all)
    segments.push_back(one->segment);
  return segments;
}

template <class Tool>
void add_visible_tools(const caller& who, const shelf& owner, std::vector<const Tool*>& visible) {
  if (may_see(who, owner))
    for (const auto& tool : owner.tools)
      if (who.scopes.covers(tool.tier))
        visible.push_back(&tool);
}

server_record record_of(const fleet_member& member, const shelf* owned) {
  server_record record{member};
  if (owned == nullptr)
    return record;
  wire::object capabilities{owned->listing->capabilities};
  record.offers_resources = wire::is_object(capabilities["resources"]);
  record.offers_subscriptions = wire::object{capabilities["resources"]}["subscribe"] == "true";
  record.offers_completions = wire::is_object(capabilities["completions"]);
  record.tool_count = owned->tools.size();
  record.listed_bytes = owned->listed_bytes;
  record.withheld = owned->withheld;
  return record;
}

} // namespace

stock::stock(std::vector<shelf_ptr> all) : shelves{std::move(all)}, index{segments_of(shelves)} {
  for (const auto& owner : shelves) {
    for (const auto& tool : owner->tools) {
      by_name.emplace(tool.name, place{owner.get(), &tool});
      if (tool.always_listed)
        always_listed.push_back({owner.get(), &tool});
    }
  }
  // The built-ins are listed in the order of their declarations.
  auto children = std::find_if(always_listed.begin(), always_listed.end(),
                               [](place listed) { return listed.tool->builtin == nullptr; });
  std::sort(always_listed.begin(), children,
            [](place a, place b) { return a.tool->builtin < b.tool->builtin; });
}

shelf_ptr stock::shelf_of(std::string_view server) const {
  auto found = std::partition_point(shelves.begin() + 1, shelves.end(),
                                    [&](const auto& one) { return one->entry->name < server; });
  return found != shelves.end() && (*found)->entry->name == server ? *found : nullptr;
}

bool may_see(const caller& who, const shelf& owner) {
  return !owner.entry || owner.entry->required_scopes.empty() ||
         who.holds(owner.entry->required_scopes);
}

snapshot::snapshot(std::shared_ptr<const fleet_state> fleet, std::shared_ptr<const stock> tools,
                   std::shared_ptr<embedder> vectors)
    : fleet_{std::move(fleet)}, stock_{std::move(tools)}, vectors_{std::move(vectors)} {
  servers_.reserve(fleet_->size());
  for (const auto& member : *fleet_) {
    auto owned = stock_->shelf_of(member.entry->name);
    const auto& record = servers_.emplace_back(record_of(member, owned.get()));
    if (owned == nullptr && member.entry->usable() && (member.starting || member.listing))
      awaited_.push_back(&record);
    if (!member.entry->disabled && !trouble_of(record).empty())
      troubled_.push_back(&record);
  }
}

const catalog_tool* snapshot::find_tool(const caller& who, std::string_view name) const {
  auto found = stock_->by_name.find(name);
  if (found == stock_->by_name.end())
    return nullptr;
  auto [owner, tool] = found->second;
  return who.scopes.covers(tool->tier) && may_see(who, *owner) ? tool : nullptr;
}

found_tools snapshot::search(const caller& who, std::string_view query, size_t count,
                             std::span<const float> similarity) const {
  ranking::tier_mask covered = 0;
  for (auto level : {tier::read, tier::file, tier::write})
    covered |= who.scopes.covers(level) ? ranking::mask_of(level) : 0;
  std::vector<ranking::tier_mask> visible;
  visible.reserve(stock_->shelves.size());
  for (const auto& owner : stock_->shelves)
    visible.push_back(may_see(who, *owner) ? covered : 0);
  auto ranked = stock_->index.search({query, count, visible, similarity});
  found_tools found{.convincing = ranked.convincing};
  for (auto hit : ranked.hits)
    found.hits.push_back({&stock_->shelves[hit.server]->tools[hit.tool], hit.score});
  return found;
}

std::vector<std::string> snapshot::nearest_tools(const caller& who, std::string_view name) const {
  constexpr size_t most = 3;
  name = utf8_prefix(name, 100);
  auto found = search(who, name, 24);
  std::vector<std::string_view> candidates;
  for (const auto& tool : stock_->shelves[0]->tools)
    if (who.scopes.covers(tool.tier))
      candidates.emplace_back(tool.name);
  std::vector<std::string> names;
  auto add = [&](std::string_view known) {
    if (names.size() < most && std::find(names.begin(), names.end(), known) == names.end())
      names.emplace_back(known);
  };
  for (auto [tool, score] : found.hits) {
    candidates.emplace_back(tool->name);
    if (tool->own_name == name)
      add(tool->name);
  }
  for (auto near : nearest(name, candidates, 1 + name.size() / 5, most))
    add(near);
  for (size_t i = 0; found.convincing && i < found.hits.size(); ++i)
    add(found.hits[i].tool->name);
  return names;
}

std::vector<const tool_record*> snapshot::listed_tools(const caller& who) const {
  std::vector<const tool_record*> listed;
  for (auto [owner, tool] : stock_->always_listed)
    if (who.scopes.covers(tool->tier) && may_see(who, *owner))
      listed.push_back(tool);
  return listed;
}

std::vector<const tool_record*> snapshot::callable_tools(const caller& who) const {
  std::vector<const tool_record*> visible;
  for (const auto& owner : stock_->shelves)
    add_visible_tools(who, *owner, visible);
  return visible;
}

std::vector<const prompt_record*> snapshot::prompts(const caller& who) const {
  std::vector<const prompt_record*> visible;
  for (const auto& owner : stock_->shelves)
    if (who.scopes.covers(tier::read) && may_see(who, *owner))
      for (const auto& prompt : owner->prompts)
        visible.push_back(&prompt);
  return visible;
}

const server_record* snapshot::find_server(std::string_view name) const {
  auto found = std::partition_point(servers_.begin(), servers_.end(),
                                    [&](const auto& one) { return one.entry->name < name; });
  return found != servers_.end() && found->entry->name == name ? &*found : nullptr;
}

std::vector<const server_record*> snapshot::servers_for(const caller& who) const {
  std::vector<const server_record*> visible;
  for (const auto& server : servers_)
    if (!server.entry->disabled && server.visible_to(who))
      visible.push_back(&server);
  return visible;
}

std::vector<const catalog_tool*> snapshot::tools_of(const caller& who,
                                                    const server_record& server) const {
  std::vector<const catalog_tool*> visible;
  if (auto owned = stock_->shelf_of(server.entry->name))
    add_visible_tools(who, *owned, visible);
  return visible;
}

std::string_view snapshot::trouble_of(const server_record& server) const {
  if (!server.problem.empty())
    return server.problem;
  if (stock_->shelf_of(server.entry->name) != nullptr)
    return "";
  return server.starting || server.listing ? "still starting; its tools are not known yet"
                                           : "it has not listed its tools";
}

std::string snapshot::name_servers(const caller& who, size_t budget) const {
  auto visible = servers_for(who);
  std::string text;
  // Only the operator's descriptions: a child's own words do not belong in our instructions.
  for (size_t about_bytes : {100, 40, 0}) {
    text.clear();
    size_t named = 0;
    for (; named < visible.size() && text.size() <= budget; ++named) {
      const auto& entry = *visible[named]->entry;
      text += (named == 0 ? "" : ", ") + printable(shortened(entry.name, 64));
      if (about_bytes > 0 && !entry.description.empty())
        text += fmt::format(" ({})", printable(shortened(entry.description, about_bytes)));
    }
    if (named == visible.size())
      break;
    text += fmt::format(" and {} more", visible.size() - named);
  }
  return text.empty() ? "none" : shortened(text, budget + 180);
}

std::string snapshot::instructions(const caller& who) const {
  return fmt::format("{}\n\nServers: {}.", lesson, name_servers(who, server_names_budget));
}

} // namespace graph_os::cataloguing
