#include "config/settings/environment.hpp"

#include <unistd.h>

namespace graph_os::config {

string_map process_environment() {
  string_map variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view text{*entry};
    if (auto equals = text.find('='); equals != std::string_view::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

std::string_view value_of(const string_map& values, std::string_view name) {
  auto found = values.find(name);
  return found == values.end() ? std::string_view{} : found->second;
}

} // namespace graph_os::config
