#include "actors/catalog/shelf.hpp"

#include <algorithm>

#include "actors/catalog/names.hpp"
#include "config/base/text.hpp"

namespace graph_os::cataloguing {
namespace {

constexpr size_t max_about_bytes = 400;

std::string about_server(const config::child_entry& entry, const child_listing& listing) {
  wire::object info{listing.server_info};
  for (const auto& text : {entry.description, wire::to_string(info["description"]),
                           listing.instructions, wire::to_string(info["title"])})
    if (!trim(text).empty())
      return shortened(trim(text), max_about_bytes);
  return "";
}

tier tier_of(const config::child_entry& entry, const std::string& tool, bool read_only) {
  return entry.stated_tier(tool).value_or(read_only && entry.trust_annotations ? tier::read
                                                                               : tier::write);
}

/// Adds a tool that has its name and tier, and returns what it is found by.
ranking::tool_text offer(shelf& to, draft_tool draft, const tool_policy& policy) {
  auto& tool = draft.tool;
  tool.always_listed = tool.always_listed || matches_any(policy.always_load_tools, tool.name) ||
                       matches_any(policy.always_load_tools, tool.own_name);
  tool.listed = list_tool(draft);
  draft.text.prefixed_name = tool.name;
  draft.text.level = tool.tier;
  to.listed_bytes += tool.listed.size();
  to.tools.push_back(std::move(tool));
  return std::move(draft.text);
}

class shelver {
public:
  shelver(const fleet_member& member, name_sets avoided, const tool_policy& policy)
      : entry_{*member.entry},
        policy_{policy},
        out_{.entry = member.entry,
             .listing = member.listing,
             .about = about_server(entry_, *member.listing),
             .avoided = std::move(avoided)} {}

  shelf_ptr run(pin_store& pins, const std::function<void(audit_record)>& audit) {
    auto drafts = read_tools();
    auto review = review_pins(drafts, pins);
    out_.tools.reserve(drafts.size());
    for (size_t i = 0; i < drafts.size(); ++i) {
      if (review.verdicts[i].news && review.unsaved.empty())
        audit(record_of_change(drafts[i], review.verdicts[i]));
      place(std::move(drafts[i]), review.verdicts[i], review.acceptances);
    }
    out_.segment = std::make_shared<ranking::segment>(entry_.name, out_.about, texts_);
    read_prompts();
    return std::make_shared<const shelf>(std::move(out_));
  }

private:
  void withhold(const std::string& tool, bool read_only, std::string reason) {
    out_.withheld.push_back(
        {shortened(tool, 200), std::move(reason), tier_of(entry_, tool, read_only)});
  }

  std::vector<draft_tool> read_tools() {
    std::vector<draft_tool> drafts;
    std::set<std::string> seen;
    for (const auto& definition : out_.listing->tools) {
      auto draft = read_tool(definition);
      const auto& name = draft.tool.own_name;
      if (!entry_.offers(name))
        continue;
      if (!seen.insert(name).second && draft.problem.empty())
        draft.problem = "it is listed twice, and only the first counts";
      if (draft.problem.empty())
        drafts.push_back(std::move(draft));
      else
        withhold(name, draft.says_read_only, draft.problem);
    }
    return drafts;
  }

  /// Without the pins, every tool counts as changed and none as read-only.
  pin_review review_pins(const std::vector<draft_tool>& drafts, pin_store& pins) {
    std::vector<sighting> sightings;
    sightings.reserve(drafts.size());
    for (const auto& draft : drafts)
      sightings.push_back({draft.tool.own_name, draft.tool.fingerprint,
                           draft.tool.definition.text(), draft.says_read_only});
    auto review = pins.review(entry_.name, sightings, entry_.strict_pins);
    out_.pin_problem = review ? review->unsaved : review.error().message;
    if (review)
      return std::move(*review);
    return {std::vector<pin_verdict>(drafts.size(), {.state = pin_verdict::standing::changed})};
  }

  audit_record record_of_change(const draft_tool& draft, const pin_verdict& verdict) const {
    return {.event = verdict.earlier.empty() ? "tool_added" : "tool_changed",
            .tool = exposed_name(entry_, draft.tool.own_name),
            .server = entry_.name,
            .tier = tier_of(entry_, draft.tool.own_name, verdict.read_only),
            .detail = describe_change(verdict.earlier, draft.tool.fingerprint)};
  }

  void place(draft_tool draft, const pin_verdict& verdict, int64_t acceptances) {
    auto& tool = draft.tool;
    tool.server = entry_.name;
    tool.tier = tier_of(entry_, tool.own_name, verdict.read_only);
    tool.name = free_name(tool.own_name, out_.avoided.tools, used_.tools);
    bool held = entry_.strict_pins && verdict.state != pin_verdict::standing::pinned;
    if (held || tool.tier != tier_of(entry_, tool.own_name, draft.says_read_only))
      out_.held_since = acceptances;
    if (held || tool.name.empty())
      return withhold(tool.own_name, verdict.read_only,
                      held ? why_held(verdict) : "its name is taken");
    tool.always_listed = matches_any(policy_.always_load, entry_.name);
    tool.preapproved = matches_any(entry_.preapproved, tool.own_name) ||
                       matches_any(entry_.preapproved, tool.name);
    texts_.push_back(offer(out_, std::move(draft), policy_));
  }

  std::string why_held(const pin_verdict& verdict) const {
    if (!out_.pin_problem.empty())
      return "its pin cannot be checked now";
    return fmt::format("it {}; a person must run `graph-os pins diff`, then `graph-os pins accept`",
                       verdict.state == pin_verdict::standing::added ? "is new" : "has changed");
  }

  /// Empty when even the hashed form is in use.
  std::string free_name(const std::string& own_name,
                        const std::set<std::string, std::less<>>& avoided,
                        std::set<std::string, std::less<>>& used) const {
    for (bool taken : {false, true})
      if (auto name = exposed_name(entry_, own_name, taken);
          !avoided.contains(name) && used.insert(name).second)
        return name;
    return "";
  }

  void read_prompts() {
    std::set<std::string> seen{""};
    for (const auto& text : out_.listing->prompts) {
      wire::object definition{text.text()};
      auto own_name = wire::to_string(definition["name"]);
      if (!seen.insert(own_name).second)
        continue;
      if (auto name = free_name(own_name, out_.avoided.prompts, used_.prompts); !name.empty())
        out_.prompts.push_back({name, own_name, entry_.name, list_prompt(definition, name)});
    }
  }

  const config::child_entry& entry_;
  const tool_policy& policy_;
  shelf out_;
  std::vector<ranking::tool_text> texts_;
  name_sets used_;
};

/// A search for "a tool that ..." should not find the tools for finding and calling tools.
bool is_worth_finding(const builtin& declared) {
  return !declared.resident ||
         (!declared.name.contains("_tool") && declared.name != "list_catalog");
}

} // namespace

bool tool_policy::may_always_list(const config::child_entry& entry) const {
  return matches_any(always_load, entry.name) ||
         std::any_of(always_load_tools.begin(), always_load_tools.end(), [&](const auto& glob) {
           return !glob.contains("__") || glob.starts_with('*') || could_own(entry, glob);
         });
}

shelf_ptr shelve(std::shared_ptr<const builtin_list> builtins, const tool_policy& policy) {
  shelf out{.builtins = std::move(builtins)};
  std::vector<ranking::tool_text> texts;
  for (bool indexed : {true, false}) {
    for (const auto& declared : *out.builtins) {
      if (is_worth_finding(declared) != indexed)
        continue;
      auto draft = read_tool(declared);
      draft.tool.always_listed = declared.resident;
      draft.tool.preapproved = matches_any(policy.preapproved_tools, declared.name);
      auto text = offer(out, std::move(draft), policy);
      if (indexed)
        texts.push_back(std::move(text));
    }
  }
  out.segment = std::make_shared<ranking::segment>("", "", texts);
  return std::make_shared<const shelf>(std::move(out));
}

shelf_ptr shelve(const fleet_member& member, name_sets avoided, const tool_policy& policy,
                 pin_store& pins, const std::function<void(audit_record)>& audit) {
  return shelver{member, std::move(avoided), policy}.run(pins, audit);
}

} // namespace graph_os::cataloguing
