#pragma once

#include <string>

#include "config/base/error.hpp"

namespace graph_os::upstream {

/// An http or https URL, as libcurl reads it, so that what we check is where a request goes.
struct address {
  /// Scheme, host and any port that is not the scheme's own, in lower case.
  std::string origin;
  std::string path;
  std::string query;

  /// `user:password`, when the URL has them. They are in none of the other members.
  std::string user;
  bool loopback = false;

  std::string url() const { return origin + path + (query.empty() ? "" : "?") + query; }
  bool is_secure() const { return loopback || origin.starts_with("https:"); }
};

/// The error does not repeat the URL.
expected<address> locate(const std::string& url);

/// Where `reference`, which may be relative, leads from `base`. Refuses another origin.
expected<address> locate_beside(const address& base, const std::string& reference);

} // namespace graph_os::upstream
