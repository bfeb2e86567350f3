#include "actors/catalog/stocker.hpp"

#include <algorithm>
#include <future>
#include <unordered_set>

#include "config/base/log.hpp"

namespace graph_os::cataloguing {
namespace {

using name_claims = std::unordered_set<std::string_view>;

/// Brings `avoided` up to date: without what is free again, and with what `records` must give up.
template <class Records>
void find_clashes(const Records& records, const name_claims& claimed,
                  std::set<std::string, std::less<>>& avoided) {
  std::erase_if(avoided, [&](const auto& name) { return !claimed.contains(name); });
  for (const auto& record : records)
    if (claimed.contains(record.name))
      avoided.insert(record.name);
}

void report(const shelf& made, const shelf* earlier) {
  const auto& server = made.entry->name;
  if (!made.pin_problem.empty() && (earlier == nullptr || earlier->pin_problem.empty()))
    log::error("fleet entry \"{}\": its pins cannot be checked or stored: {}", server,
               made.pin_problem);
  if (earlier != nullptr && earlier->listing == made.listing)
    return;
  for (const auto& tool :
       std::span{made.withheld}.first(std::min<size_t>(made.withheld.size(), 20)))
    log::warning("fleet entry \"{}\": tool \"{}\" is withheld: {}", server, tool.own_name,
                 tool.reason);
}

} // namespace

stocker::stocker(tool_policy policy, storage::engine_ptr engine,
                 std::function<void(audit_record)> audit, size_t threads)
    : policy_{std::move(policy)},
      pins_{std::move(engine)},
      audit_{std::move(audit)},
      threads_{threads} {}

bool stocker::is_current(const shelf& made, const fleet_member& member) {
  if (made.listing != member.listing ||
      (made.entry != member.entry && *made.entry != *member.entry))
    return false;
  if (!made.held_since && made.pin_problem.empty())
    return true;
  auto acceptances = pins_.acceptances(member.entry->name);
  return !acceptances || (made.pin_problem.empty() && made.held_since == *acceptances);
}

shelf_ptr stocker::make(const fleet_member& member, name_sets avoided) {
  return shelve(member, std::move(avoided), policy_, pins_, audit_);
}

std::shared_ptr<const stock> stocker::restock(const std::shared_ptr<const stock>& earlier,
                                              const fleet_state& fleet) {
  std::vector<shelf_ptr> shelves{earlier->shelves[0]};
  std::vector<std::pair<size_t, const fleet_member*>> stale;
  for (const auto& member : fleet) {
    if (!member.listing || !member.entry->usable())
      continue;
    auto made = earlier->shelf_of(member.entry->name);
    if (!made || !is_current(*made, member))
      stale.emplace_back(shelves.size(), &member);
    shelves.push_back(std::move(made));
  }
  if (stale.empty() && shelves.size() == earlier->shelves.size())
    return earlier;

  std::atomic<size_t> next = 0;
  auto work = [&] {
    for (auto job = next++; job < stale.size(); job = next++) {
      auto& slot = shelves[stale[job].first];
      auto made = make(*stale[job].second, slot ? slot->avoided : name_sets{});
      report(*made, slot.get());
      slot = std::move(made);
    }
  };
  std::vector<std::future<void>> helpers;
  for (size_t i = 1; i < std::min(threads_, stale.size()); ++i)
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (auto& helper : helpers)
    helper.get();
  settle_names(shelves);
  return std::make_shared<const stock>(std::move(shelves));
}

/// A contested name goes to the built-in, then to the longer prefix, so that a child without one
/// cannot take another's names; then to the first entry.
void stocker::settle_names(std::vector<shelf_ptr>& shelves) {
  std::vector<shelf_ptr*> order;
  order.reserve(shelves.size());
  for (auto& one : shelves)
    order.push_back(&one);
  std::stable_sort(order.begin() + 1, order.end(), [](const auto* a, const auto* b) {
    return (*a)->entry->prefix.size() > (*b)->entry->prefix.size();
  });
  name_claims tools, prompts;
  for (auto* slot : order) {
    auto& made = *slot;
    while (true) {
      auto avoided = made->avoided;
      find_clashes(made->tools, tools, avoided.tools);
      find_clashes(made->prompts, prompts, avoided.prompts);
      if (avoided == made->avoided)
        break;
      made = make({.entry = made->entry, .listing = made->listing}, std::move(avoided));
    }
    for (const auto& tool : made->tools)
      tools.insert(tool.name);
    for (const auto& prompt : made->prompts)
      prompts.insert(prompt.name);
  }
}

} // namespace graph_os::cataloguing
