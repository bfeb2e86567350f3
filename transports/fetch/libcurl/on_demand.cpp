// libcurl brings some thirty libraries, which take half of the start-up time and a quarter of the
// idle memory of a process that may never make a request. So the functions that we use are defined
// here, and load the real ones when they are first called.

#include <curl/curl.h>
#include <cstdarg>

#include "config/base/on_demand.hpp"

namespace {

const graph_os::on_demand_library& loaded_library() {
  static const graph_os::on_demand_library libcurl{"libcurl.so.4", "libcurl 7.85 or later"};
  return libcurl;
}

/// Passes on an option's one value, whose type the option's number tells.
template <class Function, class Handle, class Option>
auto set_option(Function* set, Handle* handle, Option option, va_list value) {
  if (option < CURLOPTTYPE_OBJECTPOINT)
    return set(handle, option, va_arg(value, long));
  if (option >= CURLOPTTYPE_OFF_T && option < CURLOPTTYPE_BLOB)
    return set(handle, option, va_arg(value, curl_off_t));
  return set(handle, option, va_arg(value, void*));
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FORWARD_VARIADIC(result, name, handle_type, key_type, call) \
  result(name)(handle_type * handle, key_type key, ...) {           \
    REAL(name);                                                     \
    va_list value;                                                  \
    va_start(value, key);                                           \
    auto outcome = call;                                            \
    va_end(value);                                                  \
    return outcome;                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

// libcurl's own signatures have an enum before the dots.
// NOLINTBEGIN(clang-diagnostic-varargs)
// clang-format off
FORWARD(CURLcode, curl_global_init, (long flags), flags)
FORWARD(void, curl_free, (void* memory), memory)

FORWARD(CURL*, curl_easy_init, ())
FORWARD(void, curl_easy_cleanup, (CURL* easy), easy)
FORWARD(CURLcode, curl_easy_perform, (CURL* easy), easy)
FORWARD(CURLcode, curl_easy_pause, (CURL* easy, int directions), easy, directions)
FORWARD(const char*, curl_easy_strerror, (CURLcode code), code)
FORWARD(char*, curl_easy_unescape, (CURL* easy, const char* text, int size, int* out), easy, text, size, out)
FORWARD(CURLHcode, curl_easy_header,
        (CURL* easy, const char* name, size_t index, unsigned origin, int request, curl_header** out),
        easy, name, index, origin, request, out)
FORWARD(curl_header*, curl_easy_nextheader, (CURL* easy, unsigned origin, int request, curl_header* last),
        easy, origin, request, last)
FORWARD_VARIADIC(CURLcode, curl_easy_setopt, CURL, CURLoption, set_option(real, handle, key, value))
FORWARD_VARIADIC(CURLcode, curl_easy_getinfo, CURL, CURLINFO, real(handle, key, va_arg(value, void*)))

FORWARD(CURLM*, curl_multi_init, ())
FORWARD(CURLMcode, curl_multi_cleanup, (CURLM* multi), multi)
FORWARD(CURLMcode, curl_multi_add_handle, (CURLM* multi, CURL* easy), multi, easy)
FORWARD(CURLMcode, curl_multi_remove_handle, (CURLM* multi, CURL* easy), multi, easy)
FORWARD(CURLMsg*, curl_multi_info_read, (CURLM* multi, int* left), multi, left)
FORWARD(CURLMcode, curl_multi_socket_action, (CURLM* multi, curl_socket_t socket, int events, int* running),
        multi, socket, events, running)
FORWARD_VARIADIC(CURLMcode, curl_multi_setopt, CURLM, CURLMoption, set_option(real, handle, key, value))

FORWARD(curl_slist*, curl_slist_append, (curl_slist* list, const char* line), list, line)
FORWARD(void, curl_slist_free_all, (curl_slist* list), list)

FORWARD(CURLU*, curl_url, ())
FORWARD(void, curl_url_cleanup, (CURLU* url), url)
#if LIBCURL_VERSION_MAJOR < 8
using read_url = CURLU;
#else
using read_url = const CURLU;
#endif
FORWARD(CURLUcode, curl_url_get, (read_url* url, CURLUPart what, char** part, unsigned flags), url, what, part, flags)
FORWARD(CURLUcode, curl_url_set, (CURLU* url, CURLUPart what, const char* part, unsigned flags), url, what, part, flags)
// clang-format on
// NOLINTEND(clang-diagnostic-varargs)
