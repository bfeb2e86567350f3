#include "config/settings/url.hpp"

#include <arpa/inet.h>
#include <algorithm>
#include <cctype>

#include "config/base/text.hpp"

namespace graph_os::config {

bool is_loopback(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']'))
    host = host.substr(1, host.size() - 2);
  auto name = lower(host);
  if (name.contains('\0'))
    return false;
  if (in_addr address{}; inet_pton(AF_INET, name.c_str(), &address) == 1)
    return ntohl(address.s_addr) >> 24 == 127;
  if (in6_addr address{}; inet_pton(AF_INET6, name.c_str(), &address) == 1)
    return IN6_IS_ADDR_LOOPBACK(&address);
  return name == "localhost";
}

expected<url_parts> parse_url(std::string_view url) {
  auto separator = url.find("://");
  url_parts parts{.scheme = lower(url.substr(0, separator))};
  if (separator == std::string_view::npos || (parts.scheme != "http" && parts.scheme != "https"))
    return fail("must be a URL that starts with https:// or http://");
  // Parsers disagree about these, and so about the host.
  if (std::ranges::any_of(url, [](unsigned char c) { return c <= ' ' || c == '\\'; }))
    return fail("must be a URL with no space, control character or backslash");
  url.remove_prefix(separator + 3);
  auto authority = url.substr(0, url.find_first_of("/?#"));
  parts.path = url.substr(authority.size());
  if (auto at = authority.rfind('@'); at != std::string_view::npos) {
    parts.has_user = true;
    authority.remove_prefix(at + 1);
  }
  auto colon = authority.find(':', authority.starts_with('[') ? authority.find(']') : 0);
  parts.host = lower(authority.substr(0, colon));
  if (colon != std::string_view::npos)
    parts.port = authority.substr(colon + 1);
  if (parts.host.empty() || parts.port.find_first_not_of("0123456789") != std::string::npos)
    return fail("must be a URL with a host, and a port that is a number");
  return parts;
}

expected<void> check_secure_url(std::string_view url) {
  auto parts = parse_url(url);
  if (!parts)
    return fail(parts.error());
  if (parts->has_user)
    return fail("must be a URL with no user name or password in it");
  if (!parts->is_secure())
    return fail("must be an https URL, unless it is on loopback");
  return {};
}

std::string url_encode(std::string_view text) {
  std::string encoded;
  for (unsigned char c : text) {
    if ((c < 0x80 && std::isalnum(c) != 0) || c == '-' || c == '.' || c == '_' || c == '~')
      encoded += static_cast<char>(c);
    else
      encoded += fmt::format("%{:02X}", c);
  }
  return encoded;
}

std::string form_encode(const string_map& fields) {
  std::string form;
  for (const auto& [name, value] : fields)
    form += fmt::format("{}{}={}", form.empty() ? "" : "&", url_encode(name), url_encode(value));
  return form;
}

} // namespace graph_os::config
