#include "config/settings/kinds.hpp"

#include <array>

#include "config/base/text.hpp"
#include "config/settings/reference.hpp"
#include "config/settings/url.hpp"

namespace graph_os::config {
namespace {

constexpr std::array<std::string_view, 3> profile_names{"tiny", "single-node-prod", "enterprise"};

constexpr std::string_view reference_rule =
    "must be a reference (env://NAME, file://PATH, vault://path#field or secret://name), never "
    "the secret itself";

bool holds_password(std::string_view url) {
  auto rest = url.substr(url.find("://") + 3);
  auto at = rest.substr(0, rest.find('/')).find('@');
  return (at != std::string_view::npos && rest.find(':') < at) || rest.contains("password=");
}

} // namespace

std::string_view to_string(profile value) {
  return profile_names[static_cast<size_t>(value)];
}

expected<std::string> read_trimmed(const json& value) {
  return read_text(value).transform(
      [](const std::string& text) { return std::string{trim(text)}; });
}

expected<std::string> read_reference(const json& value) {
  auto text = read_trimmed(value);
  if (text && !is_reference(*text))
    return fail("{}", reference_rule);
  return text;
}

expected<std::string> read_url(const json& value) {
  return read_trimmed(value).and_then([](const std::string& url) {
    return parse_url(url).transform([&](const auto&) { return url; });
  });
}

expected<std::string> read_secure_url(const json& value) {
  return read_trimmed(value).and_then(
      [](const std::string& url) { return check_secure_url(url).transform([&] { return url; }); });
}

expected<uint16_t> read_port(const json& value) {
  if (auto port = read_count(value); port && *port <= UINT16_MAX)
    return static_cast<uint16_t>(*port);
  return fail("must be a port from 0 to 65535");
}

expected<profile> read_profile(const json& value) {
  return read_enum<profile>(value, profile_names);
}

expected<transport> read_transport(const json& value) {
  constexpr std::array<std::string_view, 3> names{"stdio", "streamable-http", "http"};
  return read_choice(value, names).transform([](size_t index) {
    return index == 0 ? transport::stdio : transport::streamable_http;
  });
}

expected<log::level> read_log_level(const json& value) {
  // Other programs read LOG_LEVEL too, so their usual words must not stop this one.
  constexpr std::array<std::string_view, 8> names{"debug", "info",   "warning", "error",
                                                  "trace", "notice", "warn",    "critical"};
  return read_choice(value, names).transform([](size_t index) {
    return static_cast<log::level>(index % 4);
  });
}

expected<log_format> read_log_format(const json& value) {
  constexpr std::array<std::string_view, 2> names{"text", "json"};
  return read_choice(value, names).transform([](size_t index) {
    return static_cast<log_format>(index);
  });
}

expected<scope_map> read_scope_map(const json& value) {
  auto object = read_object(value);
  if (!object)
    return fail(object.error());
  scope_map map;
  for (const auto& [name, scopes] : object->items())
    if (auto stored = store(map[name], read_scopes(scopes)); !stored)
      return fail("has \"{}\", which {}", printable(name), stored.error().message);
  return map;
}

expected<std::optional<oauth_client>> read_process_client(const json& value) {
  auto client = read_oauth_client(value);
  if (!client)
    return fail(client.error());
  if (client->token_url.empty() || client->client_id.empty() || client->client_secret.empty())
    return fail("needs token_url, client_id and client_secret");
  if (auto secure = check_secure_url(client->token_url); !secure)
    return fail("has \"token_url\", which {}", secure.error().message);
  if (!is_reference(client->client_secret))
    return fail("has \"client_secret\", which {}", reference_rule);
  return std::move(*client);
}

expected<std::vector<std::string>> read_endpoints(const json& value) {
  auto urls = read_list(value);
  for (const auto& url : urls.value_or(std::vector<std::string>{})) {
    if (!url.starts_with("postgresql://") && !url.starts_with("postgres://"))
      return fail("must be a list of postgresql:// URLs");
    if (holds_password(url))
      return fail("must hold no password");
  }
  return urls;
}

expected<size_t> read_pool_size(const json& value) {
  static const size_t automatic = std::max<size_t>(usable_cpus() / 2, 1);
  if (lower(read_trimmed(value).value_or("")) == "auto")
    return automatic;
  if (auto size = read_positive(value); size && *size <= 1024)
    return size;
  return fail("must be auto, or a whole number from 1 to 1024");
}

} // namespace graph_os::config
