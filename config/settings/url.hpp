#pragma once

#include <string>
#include <string_view>

#include "config/base/error.hpp"
#include "config/settings/environment.hpp"

namespace graph_os::config {

/// Whether `host` is localhost, an address in 127.0.0.0/8, or ::1 with or without brackets.
bool is_loopback(std::string_view host);

/// Accepts an https URL, or an http one on loopback. The error does not repeat the URL.
expected<void> check_secure_url(std::string_view url);

/// Percent-encodes all but the unreserved characters.
std::string url_encode(std::string_view text);

/// `a=1&b=2`, for a query or a form body.
std::string form_encode(const string_map& fields);

} // namespace graph_os::config
