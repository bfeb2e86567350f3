#include "transports/fetch/easy.hpp"

#include <fmt/core.h>
#include <cstdlib>

#include "config/base/version.hpp"

namespace graph_os {

bool start_libcurl() {
  static const auto outcome = curl_global_init(CURL_GLOBAL_DEFAULT);
  return outcome == CURLE_OK;
}

easy_handle make_easy_handle() {
  easy_handle easy{start_libcurl() ? curl_easy_init() : nullptr, curl_easy_cleanup};
  if (!easy)
    return easy;
  curl_easy_setopt(easy.get(), CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(easy.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy.get(), CURLOPT_USERAGENT, fmt::format("graph-os/{}", version()).c_str());
  if (const char* bundle = std::getenv("SSL_CERT_FILE"); bundle != nullptr && *bundle != '\0')
    curl_easy_setopt(easy.get(), CURLOPT_CAINFO, bundle);
  return easy;
}

std::string percent_decode(std::string_view encoded) {
  int length = 0;
  std::unique_ptr<char, decltype(&curl_free)> decoded{
      curl_easy_unescape(nullptr, std::string{encoded}.c_str(), 0, &length), curl_free};
  return decoded ? std::string(decoded.get(), length) : "";
}

} // namespace graph_os
