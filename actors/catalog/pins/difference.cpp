#include "actors/catalog/pins/difference.hpp"

#include <map>

#include "actors/protocol/wire.hpp"

namespace graph_os {
namespace {

void compare_members(const std::string& path, std::string_view before, std::string_view after,
                     std::vector<difference>& found) {
  std::map<std::string, std::pair<std::string_view, std::string_view>> members;
  for (auto [key, value] : wire::object{before})
    members[wire::to_string(key)].first = value;
  for (auto [key, value] : wire::object{after})
    members[wire::to_string(key)].second = value;
  auto spelled = [](std::string_view value) { return value.empty() ? "" : wire::canonical(value); };
  for (const auto& [name, values] : members) {
    auto [was, is] = values;
    if (wire::is_object(was) && wire::is_object(is))
      compare_members(path + name + ".", was, is, found);
    else if (spelled(was) != spelled(is))
      found.push_back({path + name, spelled(was), spelled(is)});
  }
}

} // namespace

std::vector<difference> differences(std::string_view before, std::string_view after) {
  std::vector<difference> found;
  compare_members("", before, after, found);
  return found;
}

} // namespace graph_os
