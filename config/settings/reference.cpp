#include "config/settings/reference.hpp"

namespace graph_os::config {

bool is_reference(std::string_view text) {
  return text.starts_with("env://") || text.starts_with("file://") ||
         text.starts_with("vault://") || text.starts_with("secret://");
}

std::filesystem::path absolute_path(std::string_view text, const std::filesystem::path& base,
                                    const string_map& environment) {
  std::string path{text};
  if (auto home = value_of(environment, "HOME");
      !home.empty() && (text == "~" || text.starts_with("~/")))
    path.replace(0, 1, home);
  return (base / path).lexically_normal();
}

} // namespace graph_os::config
