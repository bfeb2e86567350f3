#include <mutex>

#include "config/base/crypto.hpp"
#include "config/base/log.hpp"
#include "config/base/text.hpp"
#include "transports/http/metrics/metrics.hpp"

namespace graph_os::metrics {
namespace {

constexpr size_t most_scrapes = 4;
constexpr auto token_lifetime = std::chrono::seconds{5};
constexpr std::string_view text_type = "text/plain; version=0.0.4; charset=utf-8";

/// MCP_METRICS_TOKEN_REF. Requests have it read again, so that a rotated one needs no restart.
class scraper_token : public std::enable_shared_from_this<scraper_token> {
public:
  scraper_token(runtime& system, std::string reference, config::secrets_ptr secrets)
      : system_{system}, reference_{std::move(reference)}, secrets_{std::move(secrets)} {}

  /// Blocks. After a failure the token before still holds.
  expected<void> read() {
    auto token = secrets_->resolve(reference_);
    std::lock_guard lock{mutex_};
    due_ = system_.now() + token_lifetime;
    if (!token || trim(*token).empty())
      return fail("MCP_METRICS_TOKEN_REF: {}", token ? "it is empty" : token.error().message);
    token_ = trim(*token);
    return {};
  }

  bool matches(std::string_view shown) {
    std::lock_guard lock{mutex_};
    if (system_.now() >= due_) {
      due_ = instant::max();
      system_.run_blocking([self = shared_from_this()] {
        if (auto read = self->read(); !read)
          log::warning("{}", read.error().message);
      });
    }
    return same_secret(shown, token_);
  }

private:
  runtime& system_;
  std::string reference_;
  config::secrets_ptr secrets_;
  std::mutex mutex_;
  std::string token_;
  instant due_;
};

struct scrapes : std::enable_shared_from_this<scrapes> {
  explicit scrapes(sources given) : from{std::move(given)} {}

  void serve(const http::request& asked) {
    // There is no caller when the metrics token was shown.
    if (asked.caller && !require_scope(asked, scope::admin))
      return;
    std::shared_ptr<scrapes> place{this,
                                   [self = shared_from_this()](scrapes*) { --self->running; }};
    if (++running > most_scrapes)
      return refuse(*asked.http, 503, "too many scrapes are running; try again shortly");
    from.fleet.send(report_fleet{[place, http = asked.http](expected<fleet_report> fleet) {
      place->from.system.run_blocking(
          [place, http, fleet = std::move(fleet).value_or(fleet_report{})] {
            http->respond(200, exposition(place->from, fleet, place->started), text_type);
          });
    }});
  }

  const sources from;
  const timestamp started = from.system.wall_time();
  std::atomic<size_t> running = 0;
};

} // namespace

expected<http::route_list> routes(const sources& from, const config::settings& values,
                                  config::secrets_ptr secrets) {
  http::route scrape{
      "GET", "/metrics", http::open_to::scrapers,
      [all = std::make_shared<scrapes>(from)](const http::request& asked) { all->serve(asked); }};
  if (!values.mcp_metrics_token_ref.empty()) {
    auto token = std::make_shared<scraper_token>(from.system, values.mcp_metrics_token_ref,
                                                 std::move(secrets));
    if (auto read = token->read(); !read)
      return fail(read.error());
    scrape.is_own_token = [token](std::string_view shown) { return token->matches(shown); };
  }
  return http::route_list{std::move(scrape)};
}

} // namespace graph_os::metrics
