#include "transports/otlp/exporter.hpp"

#include <deque>
#include <random>
#include <utility>

#include "actors/runtime/spawn.hpp"
#include "config/settings/url.hpp"
#include "transports/otlp/collector.hpp"

namespace graph_os::otlp {
namespace {

using namespace std::chrono_literals;

/// A span takes about a kilobyte.
constexpr size_t most_waiting = 8192;
constexpr size_t full_batch = 512;
constexpr size_t largest_batch = 2048;
constexpr duration longest_delay = 1s;
constexpr int most_tries = 5;
constexpr duration warning_interval = 1min;

class exporter_state : public actor_state<spans_actor> {
public:
  static constexpr std::string_view kind = "spans";

  exporter_state(actor_context context, const collector& to, std::shared_ptr<span_counts> counts)
      : actor_state{std::move(context)},
        collector_{std::make_shared<collector>(to)},
        counts_{std::move(counts)} {}

  void handle(export_span& ask) {
    if (waiting_.size() >= most_waiting)
      return drop(1, "it does not keep up");
    waiting_.push_back(std::move(ask.ended));
    if (!batch_ && (waiting_.size() == 1 || waiting_.size() >= full_batch))
      go_on();
  }

  void handle(flush_spans& ask) {
    flushes_.push_back(std::move(ask.flushed));
    if (!batch_)
      go_on();
    else if (!sending_)
      send();
  }

private:
  /// For when no batch is under way.
  void go_on() {
    if (waiting_.empty()) {
      for (auto& one : std::exchange(flushes_, {}))
        one.deliver({});
    } else if (waiting_.size() >= full_batch || !flushes_.empty()) {
      start_batch();
    } else {
      next_ = after(longest_delay, [this] { start_batch(); });
    }
  }

  void start_batch() {
    auto end = waiting_.begin() + static_cast<ptrdiff_t>(std::min(waiting_.size(), largest_batch));
    batch_ = std::make_shared<const batch>(std::move_iterator{waiting_.begin()},
                                           std::move_iterator{end});
    waiting_.erase(waiting_.begin(), end);
    tries_ = 0;
    send();
  }

  void send() {
    next_ = {};
    sending_ = true;
    off_loop<receipt>(
        [to = collector_, spans = batch_] { return expected<receipt>{to->send(*spans)}; },
        [this](expected<receipt> got) { sent(got ? *got : receipt{0, got.error().message}); });
  }

  void sent(const receipt& got) {
    sending_ = false;
    if (got.retry_after && ++tries_ < most_tries && flushes_.empty()) {
      duration backoff = std::uniform_int_distribution{250, 500}(jitter_) * 1ms * (1 << tries_);
      next_ = after(std::max(backoff, *got.retry_after), [this] { send(); });
      return;
    }
    counts_->exported += got.accepted;
    if (auto size = std::exchange(batch_, nullptr)->size(); got.accepted < size)
      drop(size - got.accepted, got.problem);
    go_on();
  }

  void drop(size_t count, std::string_view why) {
    counts_->dropped += count;
    if (now() < next_warning_)
      return;
    next_warning_ = now() + warning_interval;
    log::warning("spans for OTEL_EXPORTER_OTLP_ENDPOINT are dropped: {}", why);
  }

  std::shared_ptr<collector> collector_;
  std::shared_ptr<span_counts> counts_;
  std::deque<std::unique_ptr<span>> waiting_;
  std::vector<answer<void>> flushes_;

  /// The one that is being sent, or waits for its next try.
  std::shared_ptr<const batch> batch_;
  bool sending_ = false;
  int tries_ = 0;
  timer next_;
  std::minstd_rand jitter_{std::random_device{}()};
  instant next_warning_;
};

} // namespace

expected<exporter> start_exporter(runtime& system, const config::settings& values,
                                  config::secrets_ptr secrets) {
  if (values.otel_exporter_otlp_endpoint.empty())
    return exporter{};
  if (auto secure = config::check_secure_url(values.otel_exporter_otlp_endpoint); !secure)
    return fail("OTEL_EXPORTER_OTLP_ENDPOINT {}", secure.error().message);
  if (values.otel_traces_percent > 100)
    return fail("OTEL_TRACES_PERCENT must be from 0 to 100");
  collector to{values, std::move(secrets)};
  if (auto read = to.read_headers(); !read)
    return fail(read.error());
  auto counts = std::make_shared<span_counts>();
  return exporter{spawn<exporter_state>(system, placement::loop, to, counts), counts};
}

} // namespace graph_os::otlp
