#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "config/base/log_filter.hpp"
#include "config/secrets/mask.hpp"

namespace graph_os::config {
namespace {

constexpr size_t values_per_source = 8;

struct secret_registry {
  secret_registry() {
    log::set_filter([](std::string& line) { known_secrets().apply(line); });
  }

  std::mutex mutex;
  std::map<std::string, std::vector<std::string>> by_source;

  /// Built when next asked for, so that a hundred new secrets cost one build.
  std::optional<mask> current;
};

secret_registry& registry() {
  // Never destroyed: a thread may still log while the process exits.
  static auto* instance = new secret_registry;
  return *instance;
}

} // namespace

void remember_secret(std::string_view secret, std::string_view source) {
  if (secret.size() < mask::shortest_secret)
    return;
  auto& known = registry();
  std::scoped_lock lock{known.mutex};
  auto& values = known.by_source[std::string{source.empty() ? secret : source}];
  if (std::ranges::contains(values, secret))
    return;
  if (values.size() == values_per_source)
    values.erase(values.begin());
  values.emplace_back(secret);
  known.current.reset();
}

mask known_secrets() {
  auto& known = registry();
  std::scoped_lock lock{known.mutex};
  if (known.current)
    return *known.current;
  std::vector<std::string> all;
  for (const auto& [name, kept] : known.by_source)
    all.insert(all.end(), kept.begin(), kept.end());
  return known.current.emplace(all);
}

} // namespace graph_os::config
