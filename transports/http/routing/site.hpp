#pragma once

#include "config/settings/settings.hpp"
#include "config/settings/url.hpp"

namespace graph_os::http {

/// The names under which this service may be reached, and the pages that may call it.
class site {
public:
  /// An error names the setting.
  static expected<site> from(const config::settings& settings);

  bool allows_host(std::string_view host) const;

  /// Whether `origin` is that of our own pages, reached as the allowed `host`.
  bool is_own_origin(std::string_view origin, std::string_view host) const;

  /// Whether pages of `origin` may call from a browser.
  bool allows_origin(std::string_view origin) const;

  /// Our URL, with no slash at its end, for a client that came by the allowed `host`.
  std::string base_url(std::string_view host) const;

  /// The path of MCP_PUBLIC_BASE_URL, which a proxy in front takes off.
  const std::string& base_path() const { return base_path_; }

private:
  std::string scheme_;
  std::string public_url_;
  std::string base_path_;
  std::vector<config::url_parts> hosts_;
  std::vector<config::url_parts> origins_;
};

} // namespace graph_os::http
