#pragma once

#include <functional>

#include "config/base/json.hpp"
#include "config/settings/settings.hpp"

namespace graph_os::config {

struct setting_row : setting_description {
  /// Reads a value into its field. A relative path starts at `base`.
  std::function<expected<void>(const json& value, const std::filesystem::path& base, settings&)>
      read;

  /// The field, when it holds a secret reference.
  std::string settings::* reference = nullptr;
};

const std::vector<setting_row>& settings_table();

} // namespace graph_os::config
