#include "config/catalog_file/launch.hpp"

#include <algorithm>

#include "config/base/text.hpp"
#include "config/catalog_file/inspect.hpp"
#include "config/catalog_file/placeholders.hpp"
#include "config/secrets/credentials.hpp"
#include "config/secrets/mask.hpp"
#include "config/settings/url.hpp"

namespace graph_os::config {
namespace {

expected<std::string> fill(const placeholder& part, const secrets& source,
                           std::vector<std::string>& secret_values) {
  if (is_reference(part.name)) {
    auto secret = source.resolve(part.name);
    if (secret)
      secret_values.push_back(*secret);
    return secret;
  }
  if (part.name.starts_with("input:"))
    return fail("{} is a prompt of VS Code; use a secret:// reference", printable(part.text));
  auto value = value_of(source.environment(), part.name);
  if (value.empty() && part.fallback)
    return std::string{*part.fallback};
  if (!source.environment().contains(part.name))
    return fail("the variable {} is not set", part.name);
  for (auto credential : find_credentials(part.name, value))
    secret_values.emplace_back(credential);
  return std::string{value};
}

expected<std::string> expand(std::string_view key, std::string_view value, const secrets& source,
                             std::vector<std::string>& secret_values) {
  auto expanded = fill_placeholders(
      value, [&](const placeholder& part) { return fill(part, source, secret_values); });
  if (!expanded)
    return expanded;
  if (expanded->contains('\0'))
    return fail("a secret holds a NUL character, which cannot be passed to a child");
  for (auto credential : find_credentials(key, *expanded))
    secret_values.emplace_back(credential);
  return expanded;
}

void prepare_process(launch& child, const string_map& environment) {
  for (auto* path : {&child.command, &child.cwd})
    if (path->starts_with('~'))
      *path = absolute_path(*path, "", environment);
  for (const auto& [name, value] : environment) {
    // A proxy's URL may hold a password.
    if (is_inherited(name) && child.env.emplace(name, value).second &&
        lower(name).ends_with("_proxy"))
      for (auto credential : find_credentials("", value))
        child.secret_values.emplace_back(credential);
  }
  child.env[std::string{child_marker_variable}] = "1";
}

expected<void> check_request(const launch& child) {
  if (auto url = parse_url(child.url); !url)
    return fail("\"url\" {}", url.error().message);
  for (const auto& [name, value] : child.headers)
    if (value.find_first_of("\r\n") != std::string::npos)
      return fail("the header {} holds a line break", name);
  return {};
}

} // namespace

expected<launch> resolve(const child_entry& entry, const secrets& source) {
  if (!entry.problem.empty())
    return fail("{}", entry.problem);
  launch child{entry.target};
  expected<void> outcome;
  for_each_value(child, [&](std::string_view key, std::string& value) {
    if (outcome)
      outcome =
          expand(key, value, source, child.secret_values).transform([&](std::string expanded) {
            value = std::move(expanded);
          });
  });
  if (outcome && !entry.is_stdio())
    outcome = check_request(child);
  if (!outcome)
    return fail(outcome.error());
  if (entry.is_stdio())
    prepare_process(child, source.environment());

  auto& values = child.secret_values;
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  for (const auto& value : values)
    remember_secret(value);
  return child;
}

} // namespace graph_os::config
