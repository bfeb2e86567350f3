#include "transports/http/replicas/courier.hpp"

#include <utility>

#include "config/base/crypto.hpp"
#include "config/base/log.hpp"
#include "transports/http/replicas/proof.hpp"
#include "transports/http/transport.hpp"
#include "transports/upstream/http/header_lines.hpp"
#include "transports/upstream/http/sse.hpp"

namespace graph_os::http::replicas {
namespace {

namespace outbound = upstream::http;

constexpr duration greeting_timeout = std::chrono::seconds{2};
constexpr size_t most_remembered_proofs = 4096;

/// A machine that dies closes no connection. So a request is given up when its replica has been
/// gone for longer than a drain takes.
constexpr duration look_interval = std::chrono::seconds{10};
constexpr int most_absences = 4;

/// All that the home checks or reads. The framing is libcurl's.
std::vector<std::string> forwarded_lines(const exchange& http) {
  auto fields = http.headers("Mcp-");
  for (const auto* name :
       {"Host", "Origin", "Authorization", "Accept", "Content-Type", "traceparent", "tracestate"})
    if (auto value = http.header(name); !value.empty())
      fields.emplace_back(name, value);
  std::vector<std::string> lines{"Expect:"};
  for (const auto& [name, value] : fields)
    if (auto line = outbound::header_line(name, value))
      lines.push_back(std::move(*line));
  return lines;
}

std::string batch_text(const posted& body) {
  std::vector<std::string_view> texts;
  texts.reserve(body.messages.size());
  for (const auto& message : body.messages)
    texts.push_back(message.text.text());
  return wire::array_of(texts);
}

/// A request gets a JSON-RPC error with status 200, which no proxy takes as a reason to repeat it.
void tell_of_lost_answer(const errand& job, bool streaming) {
  auto& http = *job.asked.http;
  std::vector<std::string> errors;
  for (const auto& message : job.body.messages)
    if (message.is_request() && job.query.empty())
      errors.push_back(response_text(message.id, fail("the replica that served it was lost")));
  if (!errors.empty())
    send_response(http, answer_forms::of(http), 200,
                  job.body.is_batch ? wire::array_of(errors) : errors.front());
  else if (streaming)
    http.respond(200);
  else
    refuse(http, 502, "The replica that holds this session was lost. This may have reached it.");
}

} // namespace

/// One attempt: a greeting with no token if the replica's proof is stale, and then the request.
class courier::hop final : public outbound::transfer, public std::enable_shared_from_this<hop> {
public:
  hop(std::shared_ptr<courier> owner, contact to, std::shared_ptr<const errand> job,
      callback<delivery> ended)
      : owner_{std::move(owner)},
        to_{std::move(to)},
        job_{std::move(job)},
        http_{*job_->asked.http},
        ended_{std::move(ended)} {}

  void begin() {
    auto proved = owner_->proved_.find(to_.process);
    greeting_ = proved == owner_->proved_.end() || now() >= proved->second + proof_lifetime;
    http_.on_lost(on_strand([](hop& self) { self.abandon(); }));
    look_later();
    owner_->client_.start(shared_from_this());
  }

  outbound::request prepare() override {
    nonce_ = random_id(12);
    asked_at_ = now();
    status_ = 0;
    proved_ = false;
    lines_ = greeting_ ? std::vector<std::string>{} : forwarded_lines(http_);
    lines_.push_back(challenge_line(to_.process, nonce_));
    outbound::request out{.url = to_.url, .loopback = true, .pinned_keys = to_.pinned_keys};
    for (const auto& line : lines_)
      out.headers.push_back(&line);
    if (greeting_) {
      out.url += "/health";
      out.timeout = greeting_timeout;
      return out;
    }
    out.url.append(http_.path()).append(job_->query);
    out.repeatable = false;
    // Whoever takes a connection much later than the proof may be the next to have the address.
    out.connect_timeout = greeting_timeout;
    if (const auto& body = job_->body; !body.messages.empty()) {
      out.method = outbound::verb::post;
      batch_ = body.is_batch ? batch_text(body) : "";
      out.body = body.is_batch ? batch_ : body.messages.front().text.text();
    } else if (http_.method() == "DELETE") {
      out.method = outbound::verb::remove;
    }
    return out;
  }

  void on_head(const outbound::head& response) override {
    status_ = response.status();
    proved_ = proves(owner_->seal_, response[replica_header], to_.process, nonce_);
    if (!proved_)
      return;
    note_proof();
    if (greeting_ || status_ == misdirected)
      return;
    if (status_ >= 400)
      for (const auto* name : {"WWW-Authenticate", "Retry-After"})
        if (auto value = response[name]; !value.empty())
          http_.add_header(name, std::move(value));
    if (response["Content-Type"].starts_with(event_stream_type))
      start_stream();
  }

  // The client's own stream bounds what waits for it. When that is cut off, so is the home's.
  flow on_data(std::string_view bytes) override {
    if (!proved_)
      return flow::stop;
    if (events_)
      for (auto& event : events_->feed(bytes))
        http_.send_event(std::move(event.data.text));
    else if (!greeting_)
      body_.append(bytes);
    return flow::more;
  }

  void on_end(std::string_view failure, bool sent) override {
    if (!ended_)
      return;
    if (greeting_ && proved_) {
      greeting_ = false;
      return owner_->client_.start(shared_from_this());
    }
    if (!proved_ || !failure.empty())
      owner_->proved_.erase(to_.process);
    if (greeting_ || !sent || (status_ == misdirected && !proved_)) {
      log::debug("the replica {} cannot be reached: {}", to_.process,
                 status_ == 0 ? failure : "it does not serve at its URL");
      return finish(delivery::unreachable);
    }
    if (status_ == misdirected)
      return finish(delivery::moved);
    if (proved_ && failure.empty())
      http_.respond(status_, std::move(body_));
    else
      tell_of_lost_answer(*job_, events_.has_value());
    finish(delivery::answered);
  }

private:
  instant now() const { return owner_->system_.now(); }

  /// For any thread. It does nothing once this attempt has ended.
  callback<> on_strand(void (*action)(hop&)) {
    return [&client = owner_->client_, weak = weak_from_this(), action] {
      client.post([weak, action] {
        if (auto self = weak.lock(); self && self->ended_)
          action(*self);
      });
    };
  }

  void note_proof() {
    if (owner_->proved_.size() >= most_remembered_proofs)
      owner_->proved_.clear();
    auto& latest = owner_->proved_[to_.process];
    latest = std::max(latest, asked_at_);
  }

  void start_stream() {
    events_.emplace(SIZE_MAX);
    http_.keep_alive();
    http_.send_event("");
    if (http_.method() == "GET")
      http_.stand_until(token_deadline(owner_->system_, *job_->asked.caller));
  }

  void look_later() {
    next_look_ =
        owner_->system_.wake_at(now() + look_interval, on_strand([](hop& self) { self.look(); }));
  }

  void look() {
    absences_ = owner_->contacts_.get()->contains(to_.process) ? 0 : absences_ + 1;
    if (absences_ < most_absences)
      return look_later();
    tell_of_lost_answer(*job_, events_.has_value());
    abandon();
  }

  void abandon() {
    owner_->client_.cancel(shared_from_this());
    finish(delivery::answered);
  }

  void finish(delivery how) {
    owner_->system_.cancel(next_look_);
    std::exchange(ended_, {})(how);
  }

  std::shared_ptr<courier> owner_;
  contact to_;
  std::shared_ptr<const errand> job_;
  exchange& http_;
  callback<delivery> ended_;
  runtime::alarm next_look_;
  int absences_ = 0;

  bool greeting_ = false;
  std::string nonce_;
  instant asked_at_;
  std::vector<std::string> lines_;
  std::string batch_;

  int status_ = 0;
  bool proved_ = false;
  std::string body_;
  std::optional<outbound::sse_parser> events_;
};

courier::courier(runtime& system, serving::seal seal, published<contact_list> contacts)
    : system_{system},
      client_{outbound::client::of(system)},
      seal_{std::move(seal)},
      contacts_{std::move(contacts)} {}

void courier::forward(contact to, std::shared_ptr<const errand> job, callback<delivery> ended) {
  auto attempt =
      std::make_shared<hop>(shared_from_this(), std::move(to), std::move(job), std::move(ended));
  client_.post([attempt = std::move(attempt)] { attempt->begin(); });
}

} // namespace graph_os::http::replicas
