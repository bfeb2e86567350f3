#pragma once

#include <curl/curl.h>
#include <memory>
#include <string>

namespace graph_os {

using easy_handle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

/// Sets libcurl up, on first use: most runs never need it, and TLS takes time and memory.
bool start_libcurl();

/// A handle with the options that all our requests share. Null when libcurl cannot start.
easy_handle make_easy_handle();

std::string percent_decode(std::string_view encoded);

} // namespace graph_os
