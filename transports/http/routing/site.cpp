#include "transports/http/routing/site.hpp"

#include <algorithm>

#include "config/base/text.hpp"

namespace graph_os::http {
namespace {

using config::url_parts;

/// Only what a host and port are made of, because the text goes back out in URLs and headers.
bool is_authority(std::string_view text) {
  return !text.empty() && text.size() < 270 &&
         std::ranges::all_of(
             text,
             [](unsigned char c) {
               return std::isalnum(c) != 0 || c == '.' || c == ':' || c == '-' || c == '_' ||
                      c == '[' || c == ']';
             });
}

/// Spares the usual Host of a local client its parsing.
bool is_plain_loopback(std::string_view host) {
  return (host.starts_with("127.0.0.1:") || host.starts_with("localhost:")) &&
         host.find_first_not_of("0123456789", 10) == std::string_view::npos;
}

std::string_view port_of(const url_parts& url) {
  if (!url.port.empty())
    return url.port;
  return url.scheme == "https" ? "443" : "80";
}

bool host_matches(std::string_view allowed, std::string_view host) {
  return allowed == host || (allowed.starts_with("*.") && host.ends_with(allowed.substr(1)));
}

expected<url_parts> parse_origin(std::string_view origin) {
  auto start = origin.find("://");
  if (start == std::string_view::npos || !is_authority(origin.substr(start + 3)))
    return fail("is no origin");
  return config::parse_url(origin);
}

bool origin_matches(const url_parts& allowed, const url_parts& origin) {
  return allowed.scheme == origin.scheme && host_matches(allowed.host, origin.host) &&
         (allowed.port == "*" || port_of(allowed) == port_of(origin));
}

/// Reads an entry of a list, which may end in `:*` for any port.
expected<url_parts> parse_allowed(std::string entry, bool needs_scheme) {
  if (!needs_scheme && !entry.contains("://"))
    entry.insert(0, "http://");
  bool any_port = entry.ends_with(":*");
  auto parts = config::parse_url(entry.substr(0, entry.size() - (any_port ? 2 : 0)));
  if (!parts || parts->has_user || parts->path.size() > 1 ||
      !is_authority(parts->host.substr(parts->host.starts_with("*.") ? 2 : 0)))
    return fail("is not understood");
  if (any_port)
    parts->port = "*";
  return parts;
}

} // namespace

expected<site> site::from(const config::settings& settings) {
  site made;
  made.scheme_ =
      settings.mcp_tls_terminated || !settings.mcp_tls_certfile.empty() ? "https" : "http";
  for (const auto& entry : settings.mcp_allowed_hosts) {
    auto host = parse_allowed(entry, false);
    if (!host)
      return fail(
          "MCP_ALLOWED_HOSTS: each entry is a name such as mcp.example.com, "
          "mcp.example.com:8443 or *.example.com");
    made.hosts_.push_back(*host);
  }
  for (const auto& entry : settings.mcp_allowed_origins) {
    auto origin = parse_allowed(entry, true);
    if (!origin)
      return fail(
          "MCP_ALLOWED_ORIGINS: each entry is an origin such as https://app.example.com "
          "or https://*.example.com:8443");
    made.origins_.push_back(*origin);
  }
  made.public_url_ = settings.mcp_public_base_url;
  made.public_url_.erase(made.public_url_.find_last_not_of('/') + 1);
  if (auto url = config::parse_url(made.public_url_)) {
    made.base_path_ = url->path;
    made.hosts_.push_back({.host = url->host});
  }
  return made;
}

bool site::allows_host(std::string_view host) const {
  if (is_plain_loopback(host))
    return true;
  auto named = parse_origin(fmt::format("{}://{}", scheme_, host));
  return named &&
         (config::is_loopback(named->host) ||
          std::ranges::any_of(hosts_, [&](const url_parts& allowed) {
            return host_matches(allowed.host, named->host) &&
                   (allowed.port.empty() || allowed.port == "*" || allowed.port == port_of(*named));
          }));
}

bool site::is_own_origin(std::string_view origin, std::string_view host) const {
  auto from = parse_origin(origin);
  auto is = [&](std::string_view url) {
    auto ours = config::parse_url(url);
    return ours && origin_matches(*ours, *from);
  };
  return from && (is(public_url_) || is(fmt::format("{}://{}", scheme_, host)) ||
                  (config::is_loopback(from->host) && is(fmt::format("http://{}", host))));
}

bool site::allows_origin(std::string_view origin) const {
  auto from = parse_origin(origin);
  return from && (config::is_loopback(from->host) ||
                  std::ranges::any_of(origins_, [&](const url_parts& allowed) {
                    return origin_matches(allowed, *from);
                  }));
}

std::string site::base_url(std::string_view host) const {
  return public_url_.empty() ? fmt::format("{}://{}", scheme_, lower(host)) : public_url_;
}

} // namespace graph_os::http
