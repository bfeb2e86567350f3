#include "transports/upstream/oauth/address.hpp"

#include <curl/curl.h>
#include <memory>

#include "config/base/text.hpp"
#include "config/settings/url.hpp"

namespace graph_os::upstream {
namespace {

std::string url_part(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url, part, &text, flags);
  std::unique_ptr<char, decltype(&curl_free)> owned{text, curl_free};
  return owned ? text : "";
}

/// Each of `steps` is relative to those before it.
expected<address> follow_steps(std::initializer_list<std::string> steps) {
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url{curl_url(), curl_url_cleanup};
  for (const auto& step : steps)
    if (step.empty() || curl_url_set(url.get(), CURLUPART_URL, step.c_str(), 0) != CURLUE_OK)
      return fail("is not a valid URL");
  auto scheme = url_part(url.get(), CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https")
    return fail("is not an http or https URL");
  auto host = lower(url_part(url.get(), CURLUPART_HOST));
  auto port = url_part(url.get(), CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  auto user = url_part(url.get(), CURLUPART_USER, CURLU_URLDECODE);
  auto password = url_part(url.get(), CURLUPART_PASSWORD, CURLU_URLDECODE);
  return address{.origin = fmt::format("{}://{}{}{}", scheme, host, port.empty() ? "" : ":", port),
                 .path = url_part(url.get(), CURLUPART_PATH),
                 .query = url_part(url.get(), CURLUPART_QUERY),
                 .user = user.empty() && password.empty() ? "" : user + ":" + password,
                 .loopback = config::is_loopback(host)};
}

} // namespace

expected<address> locate(const std::string& url) {
  return follow_steps({url});
}

expected<address> locate_beside(const address& base, const std::string& reference) {
  auto place = follow_steps({base.url(), reference});
  if (place && place->origin != base.origin)
    return fail("is on another origin, where graph-os sends neither calls nor credentials");
  return place;
}

} // namespace graph_os::upstream
