#include "config/catalog_file/entry.hpp"

#include "config/base/text.hpp"

namespace graph_os::config {

bool child_entry::offers(const std::string& tool) const {
  return (!enabled_tools || matches_any(*enabled_tools, tool)) &&
         !matches_any(disabled_tools, tool);
}

std::optional<tier> child_entry::stated_tier(const std::string& tool) const {
  if (matches_any(tiers.write, tool))
    return tier::write;
  if (matches_any(tiers.file, tool))
    return tier::file;
  if (matches_any(tiers.read, tool))
    return tier::read;
  return std::nullopt;
}

} // namespace graph_os::config
