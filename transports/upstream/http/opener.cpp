#include "transports/upstream/http/opener.hpp"

#include <mutex>
#include <utility>

#include "config/base/crypto.hpp"
#include "transports/upstream/http/channel.hpp"
#include "transports/upstream/http/header_lines.hpp"

namespace graph_os::upstream::http {
namespace {

/// Carries the actor's calls over to the client's strand.
class remote_link final : public link {
public:
  remote_link(client& http, std::shared_ptr<channel> conversation)
      : http_{http}, channel_{std::move(conversation)} {}

  ~remote_link() override {
    http_.post([to = channel_] { to->close({}); });
  }

  void start(listener events) override {
    http_.post([to = channel_, events = std::move(events)] { to->start(events); });
  }

  void send(outgoing message) override { unsent_.push_back(std::move(message)); }

  void flush() override {
    if (unsent_.empty())
      return;
    http_.post([to = channel_, messages = std::exchange(unsent_, {})] mutable {
      for (auto& message : messages)
        to->send(std::move(message));
    });
  }

  void abandon(request_id request) override {
    flush();
    http_.post([to = channel_, request] { to->abandon(request); });
  }

  void taken() override { channel_->taken(); }

  void pause(bool paused) override {
    http_.post([to = channel_, paused] { to->pause(paused); });
  }

  void close(answer<void> ended) override {
    flush();
    http_.post([to = channel_, ended = std::move(ended)] mutable { to->close(std::move(ended)); });
  }

private:
  client& http_;
  std::shared_ptr<channel> channel_;
  std::vector<outgoing> unsent_;
};

class link_maker {
public:
  link_maker(runtime& owner, bool serves_network, config::secrets_ptr secrets)
      : runtime_{owner}, serves_network_{serves_network}, secrets_{std::move(secrets)} {}

  expected<std::unique_ptr<link>> open(const link_target& target) {
    auto place = locate(target.launch.url);
    if (!place)
      return fail("\"url\" {}", place.error().message);
    auto headers = target.launch.headers;
    if (!place->user.empty())
      headers.emplace("Authorization", "Basic " + to_base64(place->user));
    auto lines = configured_lines(headers);
    if (!lines)
      return fail(lines.error());
    auto& http = client::of(runtime_);
    auto child = std::make_shared<endpoint>(endpoint{http, bearer_of(target), std::move(*place),
                                                     std::move(*lines), target.max_message_bytes});
    return std::make_unique<remote_link>(
        http, std::make_shared<channel>(runtime_, std::move(child), target.entry->transport));
  }

private:
  std::shared_ptr<bearer> bearer_of(const link_target& target) {
    bool may_use_login = !serves_network_ || target.entry->isolation == config::isolation::shared;
    std::scoped_lock lock{mutex_};
    auto& known = bearers_[target.entry->name];
    if (!known || !known->source().is_for(target.launch, may_use_login))
      known = std::make_shared<bearer>(
          runtime_, oauth::credentials{target.entry->name, target.launch, may_use_login, secrets_});
    return known;
  }

  runtime& runtime_;
  bool serves_network_;
  config::secrets_ptr secrets_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<bearer>> bearers_;
};

} // namespace

opener make_opener(runtime& owner, const config::settings& values, config::secrets_ptr secrets) {
  auto maker = std::make_shared<link_maker>(owner, values.mcp_transport != config::transport::stdio,
                                            std::move(secrets));
  return [maker](const link_target& target) { return maker->open(target); };
}

} // namespace graph_os::upstream::http
