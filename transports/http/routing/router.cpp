#include "transports/http/routing/router.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "transports/http/routing/fields.hpp"
#include "transports/http/routing/token_queue.hpp"

namespace graph_os::http {
namespace {

/// What the `*` of `pattern` stands for in `path`, if they match.
std::optional<std::string_view> match(std::string_view pattern, std::string_view path) {
  auto star = pattern.find('*');
  if (star == std::string_view::npos)
    return pattern == path ? std::optional<std::string_view>{""} : std::nullopt;
  auto end = pattern.substr(star + 1);
  if (path.size() < pattern.size() || !path.starts_with(pattern.substr(0, star)) ||
      !path.ends_with(end))
    return std::nullopt;
  return path.substr(star, path.size() - star - end.size());
}

/// Clients are given URLs with a slash at the end as often as without.
std::string_view route_path(const exchange& http) {
  auto path = http.path();
  return path.size() > 1 && path.ends_with('/') ? path.substr(0, path.size() - 1) : path;
}

class router final : public request_handler, public std::enable_shared_from_this<router> {
public:
  router(runtime& system, const config::settings& settings, site names,
         std::shared_ptr<config::token_validator> validator, route_list routes)
      : system_{system},
        site_{std::move(names)},
        validator_{std::move(validator)},
        tokens_{std::make_shared<token_queue>(system, validator_)},
        routes_{std::move(routes)},
        advertised_{fmt::to_string(fmt::join(settings.auth_advertised_scopes, " "))},
        largest_body_{settings.mcp_max_request_bytes} {}

  void handle(const exchange_ptr& http) override {
    auto path = route_path(*http);
    auto method = http->method() == "HEAD" ? "GET" : http->method();
    const route* on_path = nullptr;
    for (const auto& one : routes_) {
      auto wildcard = match(one.path, path);
      if (wildcard && one.method == method)
        return enter(one, {http, nullptr, *wildcard});
      if (wildcard)
        on_path = &one;
    }
    if (admits(*http, on_path ? on_path->access : open_to::anyone))
      answer_without_route(*http);
  }

  std::string principal_of(std::string_view authorization) const override {
    auto known = validator_->cached(bearer_token(authorization), system_.wall_time());
    return known ? known->who.key : "";
  }

private:
  /// Refuses the request unless its Host and Origin are allowed.
  bool admits(exchange& http, open_to access) const {
    auto host = http.header("Host");
    if (access != open_to::probes && access != open_to::scrapers && !site_.allows_host(host)) {
      refuse(http, 403, "this Host is not allowed; the operator can add it to MCP_ALLOWED_HOSTS");
      return false;
    }
    auto origin = http.header("Origin");
    if (origin.empty() || site_.is_own_origin(origin, host))
      return true;
    if (access == open_to::token_from_own_pages || access == open_to::own_pages) {
      refuse(http, 403, "pages of other sites may not use this route");
      return false;
    }
    if (!site_.allows_origin(origin)) {
      refuse(http, 403,
             "this Origin is not allowed; the operator can add it to MCP_ALLOWED_ORIGINS");
      return false;
    }
    http.add_header("Access-Control-Allow-Origin", std::string{origin});
    http.add_header("Access-Control-Expose-Headers",
                    "Mcp-Session-Id, WWW-Authenticate, Retry-After");
    http.add_header("Vary", "Origin");
    return true;
  }

  void answer_without_route(exchange& http) const {
    std::vector<std::string_view> methods;
    for (const auto& one : routes_)
      if (match(one.path, route_path(http)) && !std::ranges::contains(methods, one.method))
        methods.push_back(one.method);
    if (methods.empty())
      return refuse(http, 404, "there is no such route; the MCP endpoint is /mcp");
    auto allowed = fmt::to_string(fmt::join(methods, ", "));
    http.add_header("Allow", allowed);
    if (http.method() != "OPTIONS")
      return refuse(http, 405, fmt::format("this route takes {}", allowed));
    http.add_header("Access-Control-Allow-Methods", allowed);
    // The names of Mcp-Param headers come from tools, so no fixed list would do.
    http.add_header("Access-Control-Allow-Headers",
                    std::string{http.header("Access-Control-Request-Headers")});
    http.add_header("Access-Control-Max-Age", "600");
    http.respond(200);
  }

  void enter(const route& chosen, request asked) {
    if (!admits(*asked.http, chosen.access))
      return;
    if (chosen.access != open_to::token && chosen.access != open_to::token_from_own_pages &&
        chosen.access != open_to::scrapers)
      return call(chosen, std::move(asked));
    auto token = bearer_token(asked.http->header("Authorization"));
    if (token.empty())
      return challenge(*asked.http, 401, "", "this route needs a bearer token");
    if (chosen.is_own_token && chosen.is_own_token(token))
      return call(chosen, std::move(asked));
    if ((asked.caller = validator_->cached(token, system_.wall_time())))
      return call(chosen, std::move(asked));
    tokens_->verify(token, [self = shared_from_this(), &chosen,
                            asked](config::token_result result) {
      asked.http->resume([self, &chosen, asked, result] { self->verified(chosen, asked, result); });
    });
  }

  void verified(const route& chosen, request asked, const config::token_result& result) const {
    using kind = config::token_error::kind;
    if (result) {
      asked.caller = *result;
      return call(chosen, std::move(asked));
    }
    const auto& [cause, message] = result.error();
    if (cause == kind::unavailable)
      refuse(*asked.http, 503, "the token cannot be checked now: " + message);
    else if (cause == kind::no_scope)
      challenge(*asked.http, 403, "insufficient_scope", message);
    else
      challenge(*asked.http, 401, "invalid_token", message);
  }

  /// The body is OAuth's kind of error, which is what a client's sign-in code reads.
  void challenge(exchange& http, int status, std::string_view code, std::string why) const {
    std::erase_if(why, [](char c) { return c == '"' || c == '\\' || c < ' '; });
    auto path = route_path(http);
    bool is_endpoint =
        path == "/mcp" || path == "/api/mcp/sse" || path.starts_with("/api/mcp-official");
    http.add_header(
        "WWW-Authenticate",
        fmt::format(
            R"(Bearer {}resource_metadata="{}{}{}", scope="{}")",
            code.empty() ? "" : fmt::format(R"(error="{}", error_description="{}", )", code, why),
            site_.base_url(http.header("Host")), resource_metadata_path, is_endpoint ? path : "",
            advertised_));
    http.respond(status, fmt::format(R"({{"error":"{}","error_description":"{}"}})",
                                     code.empty() ? "unauthorized" : code, why));
  }

  void call(const route& chosen, request asked) const {
    auto& http = *asked.http;
    if (asked.caller && !http.vouch(asked.caller->who.key))
      return refuse(http, 429,
                    "you hold your share of the connections or of the requests in progress; this "
                    "one did not run, so send it again when some have ended");
    if (http.fault() == body_fault::too_large)
      return refuse(http, 413,
                    fmt::format("the request is larger than MCP_MAX_REQUEST_BYTES, which is {} "
                                "bytes; it did not run",
                                largest_body_));
    if (http.fault() == body_fault::no_room)
      return refuse(http, 503,
                    "too many large requests are in progress; this one did not run, so "
                    "send it again shortly");
    if (chosen.method == "GET") {
      http.add_header("Cache-Control", "no-store");
      http.add_header("X-Content-Type-Options", "nosniff");
    }
    chosen.handler(std::move(asked));
  }

  runtime& system_;
  site site_;
  std::shared_ptr<config::token_validator> validator_;
  std::shared_ptr<token_queue> tokens_;
  route_list routes_;
  std::string advertised_;
  size_t largest_body_;
};

} // namespace

std::shared_ptr<request_handler> make_router(runtime& system, const config::settings& settings,
                                             site names,
                                             std::shared_ptr<config::token_validator> validator,
                                             route_list routes) {
  return std::make_shared<router>(system, settings, std::move(names), std::move(validator),
                                  std::move(routes));
}

} // namespace graph_os::http
