#include "transports/fetch/fetch.hpp"

#include <curl/curl.h>
#include <algorithm>

#include "config/base/text.hpp"
#include "config/settings/url.hpp"
#include "transports/fetch/easy.hpp"

namespace graph_os {
namespace {

struct bounded_body {
  std::string text;
  size_t max_bytes;
};

size_t receive_body(char* data, size_t, size_t size, void* target) {
  auto& body = *static_cast<bounded_body*>(target);
  if (body.text.size() + size > body.max_bytes)
    return 0;
  body.text.append(data, size);
  return size;
}

config::string_map response_headers(CURL* easy) {
  config::string_map headers;
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(easy, CURLH_HEADER, -1, header)) != nullptr;) {
    auto& value = headers[lower(header->name)];
    value.append(value.empty() ? "" : ", ").append(header->value);
  }
  return headers;
}

void set_options(CURL* easy, const config::fetch_request& request) {
  auto timeout = std::chrono::ceil<std::chrono::milliseconds>(request.timeout);
  curl_easy_setopt(easy, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, std::max<long>(timeout.count(), 1));
  if (request.method != "GET") {
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(request.body.size()));
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request.body.c_str());
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  }
  // Plain HTTP is allowed only because it stays on this machine.
  if (config::is_loopback(config::parse_url(request.url)->host))
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
}

class curl_fetcher final : public config::http_fetcher {
public:
  expected<config::fetch_response> fetch(const config::fetch_request& request) const override {
    if (auto secure = config::check_secure_url(request.url); !secure)
      return fail("the address {}", secure.error().message);
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{
        curl_slist_append(nullptr, "Expect:"), curl_slist_free_all};
    for (const auto& [name, value] : request.headers) {
      auto line = fmt::format("{}: {}", name, value);
      if (line.find_first_of("\r\n") != std::string::npos)
        return fail("the header {} holds a line break", printable(name));
      curl_slist_append(headers.get(), line.c_str());
    }
    auto easy = make_easy_handle();
    if (!easy)
      return fail("libcurl cannot start");

    bounded_body body{.max_bytes = request.max_bytes};
    set_options(easy.get(), request);
    curl_easy_setopt(easy.get(), CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(easy.get(), CURLOPT_WRITEFUNCTION, receive_body);
    curl_easy_setopt(easy.get(), CURLOPT_WRITEDATA, &body);
    auto outcome = curl_easy_perform(easy.get());
    if (outcome == CURLE_WRITE_ERROR)
      return fail("the answer is larger than {} bytes", request.max_bytes);
    if (outcome != CURLE_OK)
      return fail("{}", curl_easy_strerror(outcome));
    long status = 0;
    curl_easy_getinfo(easy.get(), CURLINFO_RESPONSE_CODE, &status);
    return config::fetch_response{static_cast<int>(status), response_headers(easy.get()),
                                  std::move(body.text)};
  }
};

} // namespace

std::shared_ptr<const config::http_fetcher> make_fetcher() {
  return std::make_shared<curl_fetcher>();
}

} // namespace graph_os
