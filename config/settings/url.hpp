#pragma once

#include <string>
#include <string_view>

#include "config/base/error.hpp"
#include "config/settings/environment.hpp"

namespace graph_os::config {

/// Whether `host` is localhost, an address in 127.0.0.0/8, or ::1 with or without brackets.
bool is_loopback(std::string_view host);

struct url_parts {
  /// Scheme and host are in lower case.
  std::string scheme;
  std::string host;
  std::string port;

  /// With the query and the fragment.
  std::string path;
  bool has_user = false;

  bool is_secure() const { return scheme == "https" || is_loopback(host); }
};

/// Splits an http or https URL. The error does not repeat the URL.
expected<url_parts> parse_url(std::string_view url);

/// Accepts an https URL, or an http one on loopback. The error does not repeat the URL.
expected<void> check_secure_url(std::string_view url);

/// Percent-encodes all but the unreserved characters.
std::string url_encode(std::string_view text);

/// `a=1&b=2`, for a query or a form body.
std::string form_encode(const string_map& fields);

} // namespace graph_os::config
