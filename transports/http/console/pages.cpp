#include "transports/http/console/api.hpp"
#include "transports/http/console/assets.hpp"

namespace graph_os::console {
namespace {

/// Trusted types make the browser refuse markup built from text, whatever our scripts might do.
constexpr auto content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

std::string_view type_of(std::string_view name) {
  if (name.ends_with(".html"))
    return "text/html; charset=utf-8";
  if (name.ends_with(".css"))
    return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/javascript; charset=utf-8";
}

void send_asset(http::exchange& http, const asset& file) {
  // The page's links are relative, so that it works under any path that a proxy gives it.
  if (http.path() == "/console/") {
    http.add_header("Location", "../console");
    return http.respond(308);
  }
  http.add_header("Content-Security-Policy", content_policy);
  http.add_header("X-Frame-Options", "DENY");
  http.add_header("Cross-Origin-Opener-Policy", "same-origin");
  http.add_header("Cross-Origin-Resource-Policy", "same-origin");
  http.add_header("Referrer-Policy", "same-origin");
  http.respond(200, std::string{file.content}, type_of(file.name));
}

} // namespace

http::route_list page_routes() {
  http::route_list pages;
  for (const auto& file : assets())
    pages.push_back({"GET",
                     file.name == "index.html" ? "/console" : fmt::format("/console/{}", file.name),
                     http::open_to::own_pages,
                     [&file](const http::request& asked) { send_asset(*asked.http, file); }});
  return pages;
}

} // namespace graph_os::console
