#include "config/catalog_file/placeholders.hpp"

#include <algorithm>

#include "config/settings/reference.hpp"

namespace graph_os::config {
namespace {

std::optional<placeholder> read_placeholder(std::string_view text) {
  placeholder found{text, text.substr(2, text.size() - 3)};
  if (is_reference(found.name) || found.name.starts_with("input:"))
    return found;
  if (found.name.starts_with("env:") && !found.name.starts_with("env:-"))
    found.name.remove_prefix(4);
  if (auto split = found.name.find(":-"); split != std::string_view::npos) {
    found.fallback = found.name.substr(split + 2);
    found.name = found.name.substr(0, split);
  }
  // Anything else, such as ${1} or ${name%.txt}, belongs to a script in the arguments.
  bool named = found.name.empty()
                   ? found.fallback.has_value()
                   : std::isdigit(static_cast<unsigned char>(found.name.front())) == 0 &&
                         std::ranges::all_of(found.name, [](unsigned char c) {
                           return std::isalnum(c) != 0 || c == '_';
                         });
  return named ? std::optional{found} : std::nullopt;
}

} // namespace

std::vector<placeholder> find_placeholders(std::string_view value) {
  if (is_reference(value))
    return {{value, value}};
  std::vector<placeholder> all;
  for (size_t at = 0; (at = value.find("${", at)) != std::string_view::npos;) {
    if (at > 0 && value[at - 1] == '$') {
      all.push_back({value.substr(at - 1, 3), "", "${"});
      at += 2;
      continue;
    }
    auto end = value.find('}', at);
    if (end == std::string_view::npos)
      break;
    if (auto found = read_placeholder(value.substr(at, end + 1 - at)))
      all.push_back(*found);
    at = end;
  }
  return all;
}

expected<std::string> fill_placeholders(
    std::string_view value, const std::function<expected<std::string>(const placeholder&)>& fill) {
  std::string result;
  const auto* copied = value.begin();
  for (const auto& part : find_placeholders(value)) {
    auto filled = fill(part);
    if (!filled)
      return filled;
    result.append(copied, part.text.begin()).append(*filled);
    copied = part.text.end();
  }
  return result.append(copied, value.end());
}

} // namespace graph_os::config
