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

} // namespace graph_os
