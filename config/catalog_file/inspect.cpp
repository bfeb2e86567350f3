#include "config/catalog_file/inspect.hpp"

#include <algorithm>

#include "config/base/text.hpp"
#include "config/secrets/credentials.hpp"
#include "config/settings/reference.hpp"
#include "config/settings/url.hpp"

namespace graph_os::config {
namespace {

std::string program_name(std::string_view command) {
  auto name = lower(command.substr(command.find_last_of("/\\") + 1));
  return name.ends_with(".exe") ? name.substr(0, name.size() - 4) : name;
}

bool runs_graph_os(const child_target& target) {
  static const std::vector<std::string> wrappers{"env", "wsl",  "sudo", "nice", "uv",
                                                 "uvx", "pipx", "npx",  "run",  "exec",
                                                 "sh",  "bash", "-*",   "*=*"};
  auto words = split(target.command, " ");
  if (program_name(target.command) == "graph-os")
    return true;
  for (const auto& argument : target.args)
    std::ranges::copy(split(argument, " "), std::back_inserter(words));
  // A later word may be a folder or a repository of that name.
  auto program = std::ranges::find_if(words, [](std::string_view word) {
    return !matches_any(wrappers, program_name(word)) && !matches_any(wrappers, std::string{word});
  });
  return program != words.end() && program_name(*program) == "graph-os";
}

bool is_own_url(std::string_view text, const settings& values) {
  auto url = parse_url(text);
  if (!url || values.mcp_transport != transport::streamable_http)
    return false;
  if (is_loopback(url->host) && url->port == std::to_string(values.mcp_port))
    return true;
  // Behind a proxy, other services may share our host.
  std::string_view base = values.mcp_public_base_url;
  base = base.substr(0, base.find_last_not_of('/') + 1);
  if (base.empty() || !text.starts_with(base))
    return false;
  auto route = text.substr(base.size());
  return route == "/mcp" || route == "/mcp/" || route.starts_with("/api/mcp");
}

} // namespace

bool is_graph_os(const child_target& target, const settings& values) {
  return runs_graph_os(target) || is_own_url(target.url, values);
}

void for_each_value(child_target& target,
                    const std::function<void(std::string_view key, std::string& value)>& visit) {
  for (auto* value : {&target.command, &target.cwd, &target.url})
    visit("", *value);
  std::string flag;
  for (auto& argument : target.args) {
    // What follows a switch such as --no-auth is not its value.
    bool takes_value =
        argument.starts_with('-') && !argument.contains('=') && !argument.starts_with("--no-");
    auto next_flag = takes_value ? argument : "";
    visit(argument.starts_with("--") ? "" : flag, argument);
    flag = next_flag;
  }
  for (auto* map : {&target.env, &target.headers})
    for (auto& [name, value] : *map)
      visit(name, value);
  if (auto& oauth = target.oauth) {
    for (auto* value : {&oauth->token_url, &oauth->client_id, &oauth->scope, &oauth->audience})
      visit("", *value);
    visit("client_secret", oauth->client_secret);
    for (auto& [name, value] : oauth->extra_params)
      visit(name, value);
  }
}

std::vector<std::string_view> literal_credentials(std::string_view key, std::string_view value) {
  if (is_reference(value))
    return {};
  auto found = find_credentials(key, value);
  std::erase_if(found, [&](std::string_view part) {
    auto before = value.substr(0, part.data() - value.data());
    auto opened = before.rfind("${");
    return part.contains("${") ||
           (opened != std::string_view::npos && before.find('}', opened) == std::string_view::npos);
  });
  return found;
}

bool is_inherited(std::string_view variable) {
  static const std::vector<std::string> inherited{
      "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "SSH_AUTH_SOCK",
      // Locale and temporary files.
      "LANG", "LANGUAGE", "LC_*", "TZ", "TMPDIR", "TMP", "TEMP",
      // Proxies.
      "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy",
      "all_proxy", "no_proxy",
      // Certificate authorities.
      "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
      "NODE_EXTRA_CA_CERTS",
      // The desktop.
      "XDG_*", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
      // Docker, by name: DOCKER_PASSWORD and DOCKER_AUTH_CONFIG are credentials.
      "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS",
      "DOCKER_TLS_VERIFY", "DOCKER_API_VERSION", "DOCKER_DEFAULT_PLATFORM"};
  return matches_any(inherited, std::string{variable});
}

} // namespace graph_os::config
