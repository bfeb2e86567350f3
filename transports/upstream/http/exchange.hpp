#pragma once

#include "transports/upstream/http/backlog.hpp"
#include "transports/upstream/http/bearer.hpp"
#include "transports/upstream/http/reply.hpp"
#include "transports/upstream/oauth/address.hpp"
#include "transports/upstream/oauth/challenge.hpp"

namespace graph_os::upstream::http {

/// What the exchanges of one link share.
struct endpoint {
  client& http;
  std::shared_ptr<bearer> tokens;

  /// Where messages are posted. All that is sent stays on its origin.
  address place;

  /// The entry's own header lines.
  std::vector<std::string> headers;
  size_t max_message_bytes = 0;

  /// Event streams are not read while the actor asks for a pause, or is far behind.
  bool paused = false;
  std::unique_ptr<backlog> unread = std::make_unique<backlog>();

  /// Hears of each token before its first use on this link.
  callback<const std::string&> on_token;
  bearer::token_ptr last_token;
};

/// One request to a child, with its token, a second try when that is refused, and redirects within
/// the origin. Lives on the client's strand.
class exchange final : public transfer, public std::enable_shared_from_this<exchange> {
public:
  struct plan {
    verb method = verb::post;

    /// Header lines, beside the entry's own and those that every request has.
    std::vector<std::string> headers;
    std::string body;
    bool repeatable = true;
    duration timeout{};

    /// Whether the stream serves more than one request, and so outlasts an event that is too long.
    bool shared_stream = false;

    /// Unset when an event stream is of no interest.
    callback<sse_event&, const reply&> on_event;
    callback<reply&> on_end;
  };

  exchange(std::shared_ptr<endpoint> child, plan what)
      : child_{std::move(child)}, plan_{std::move(what)} {}

  /// No callback runs before this returns.
  void begin();

  /// No callback runs after this.
  void cancel();

  void resume();

private:
  request prepare() override;
  void on_head(const head& response) override;
  flow on_data(std::string_view bytes) override;
  void on_end(std::string_view failure, bool sent) override;

  const address& place() const { return moved_to_ ? *moved_to_ : child_->place; }
  void send_with(bearer::token_ptr token);
  void renew_token(std::string rejected);
  flow read_events(std::string_view bytes);
  bool follow_redirect();
  void finish();

  std::shared_ptr<endpoint> child_;
  plan plan_;
  bearer::token_ptr token_;
  std::optional<address> moved_to_;
  std::string location_;
  oauth::challenge challenge_;
  std::optional<sse_parser> events_;
  reply reply_;
  int redirects_ = 0;
  bool token_refused_ = false;
  bool held_ = false;
  bool over_ = false;
};

} // namespace graph_os::upstream::http
