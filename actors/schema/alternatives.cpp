#include "actors/schema/alternatives.hpp"

#include <algorithm>

namespace graph_os::validation {
namespace {

/// How unlikely it is that an alternative with these faults was meant.
size_t unlikelihood(const std::vector<fault>& faults, const json& value) {
  size_t total = 0;
  for (const auto& found : faults) {
    // A member with one allowed value tells the alternatives apart.
    bool is_tag = found.holder == &value && found.choices.size() == 1 && found.broken->count == 1;
    bool wrong_kind = found.value == &value && found.broken == nullptr;
    total += wrong_kind ? 10'000 : is_tag ? 100 : 1;
  }
  return total;
}

const fault* fault_about(const std::vector<fault>& faults, const fault& like) {
  auto found = std::find_if(faults.begin(), faults.end(), [&](const fault& other) {
    return other.value == like.value && (other.broken == nullptr || !other.choices.empty());
  });
  return found == faults.end() ? nullptr : &*found;
}

} // namespace

std::vector<fault> faults_of_likeliest(std::vector<std::vector<fault>> attempts,
                                       const json& value) {
  auto best = *std::min_element(attempts.begin(), attempts.end(), [&](auto& a, auto& b) {
    return unlikelihood(a, value) < unlikelihood(b, value);
  });
  for (auto& kept : best) {
    if (kept.broken != nullptr && kept.choices.empty())
      continue;
    kept.choices.clear();
    for (const auto& attempt : attempts) {
      const auto* same = fault_about(attempt, kept);
      if (same == nullptr)
        continue;
      kept.types |= same->types;
      if (kept.broken != nullptr)
        kept.choices.insert(kept.choices.end(), same->choices.begin(), same->choices.end());
    }
  }
  return best;
}

} // namespace graph_os::validation
