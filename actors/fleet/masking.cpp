#include "actors/fleet/masking.hpp"

#include "config/catalog_file/inspect.hpp"
#include "config/catalog_file/placeholders.hpp"
#include "config/secrets/credentials.hpp"
#include "config/secrets/mask.hpp"

namespace graph_os::fleet {
namespace {

void remember_each(const std::vector<std::string_view>& credentials) {
  for (auto credential : credentials)
    config::remember_secret(credential);
}

/// What a placeholder stands for, if that can be read without waiting for another program.
std::optional<std::string> learn_locally(const config::placeholder& part,
                                         const config::settings& values,
                                         const config::secrets& source) {
  if (!config::is_reference(part.name)) {
    auto value = config::value_of(source.environment(), part.name);
    remember_each(config::find_credentials(part.name, value));
    return value.empty() ? std::optional<std::string>{part.fallback} : std::string{value};
  }
  // A pipe gives its secret only once, and may keep its reader waiting.
  std::error_code ignored;
  auto file = config::referenced_file(part.name, values);
  if (part.name.starts_with("vault://") || (!file.empty() && !is_regular_file(file, ignored)))
    return std::nullopt;
  auto secret = source.resolve(part.name);
  return secret ? std::optional{*secret} : std::nullopt;
}

} // namespace

void mask_local_secrets(const config::fleet_catalog& catalog, const config::settings& values,
                        const config::secrets& source) {
  for (const auto& entry : catalog.entries) {
    if (!entry.usable())
      continue;
    auto target = entry.target;
    config::for_each_value(target, [&](std::string_view key, std::string& value) {
      bool whole = true;
      auto expanded = *config::fill_placeholders(value, [&](const config::placeholder& part) {
        auto filling = learn_locally(part, values, source);
        whole = whole && filling.has_value();
        return filling.value_or("");
      });
      remember_each(whole ? config::find_credentials(key, expanded)
                          : config::literal_credentials(key, value));
    });
  }
  // Builds the mask here, and not in the first call.
  config::known_secrets();
}

std::vector<std::string> vault_references(const config::child_entry& entry) {
  std::vector<std::string> references;
  auto target = entry.target;
  config::for_each_value(target, [&](std::string_view, std::string& value) {
    for (const auto& part : config::find_placeholders(value))
      if (part.name.starts_with("vault://"))
        references.emplace_back(part.name);
  });
  return references;
}

} // namespace graph_os::fleet
