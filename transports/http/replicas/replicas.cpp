#include "transports/http/replicas/replicas.hpp"

#include "config/base/crypto.hpp"
#include "config/settings/url.hpp"
#include "transports/http/replicas/proof.hpp"
#include "transports/http/replicas/search.hpp"

namespace graph_os::http::replicas {
namespace {

constexpr size_t shortest_key = 32;

/// How long a reply, or a drain, waits for an engine that hangs.
constexpr duration engine_patience = std::chrono::seconds{3};

answer<void> impatient(runtime& system, answer<void> waiting) {
  if (!waiting)
    return {};
  auto shared = std::make_shared<std::pair<std::once_flag, answer<void>>>();
  shared->second = std::move(waiting);
  auto go_on = [shared] { std::call_once(shared->first, [&] { shared->second.deliver({}); }); };
  return [&system, go_on,
          overdue = system.wake_at(system.now() + engine_patience, go_on)](const expected<void>&) {
    system.cancel(overdue);
    go_on();
  };
}

std::string session_binding(const principal& owner, std::string_view channel) {
  return fmt::format("session {} {}", channel, owner.key);
}

class engine_replicas final : public replica_set {
public:
  engine_replicas(runtime& system, config::settings settings, storage::engine_ptr engine,
                  serving::seal seal, std::shared_ptr<movable_sessions> sessions)
      : system_{system},
        settings_{std::move(settings)},
        seal_{std::move(seal)},
        sessions_{std::move(sessions)} {
    published<contact_list> contacts{std::make_shared<const contact_list>()};
    directory_ = start_directory(
        system, std::make_shared<directory_memory>(directory_memory{
                    roster{std::move(engine), seal_.key_id(), settings_.mcp_session_idle_timeout},
                    listener_keys{settings_.mcp_tls_certfile}, contacts}));
    finder_ = std::make_shared<home_finder>(system, seal_, directory_, contacts);
  }

  std::shared_ptr<request_handler> guard(std::shared_ptr<request_handler> router) override {
    auto door = std::make_shared<doorkeeper>(system_, seal_, std::move(router));
    door_ = door;
    return door;
  }

  expected<void> join(uint16_t port) override {
    contact self{seal_.process(), own_url(settings_, port)};
    auto joined = wait_for<void>(
        [&](answer<void> done) { directory_.send(join_replicas{self, std::move(done)}); });
    if (joined)
      log::info("the other replicas reach this one, {}, at {}", self.process, self.url);
    return joined;
  }

  void leave(answer<void> left) override {
    auto door = door_.lock();
    system_.wake_at(std::max(system_.now(), door ? door->close() : instant{}),
                    [&system = system_, directory = directory_, left = std::move(left)] mutable {
                      directory.send(leave_replicas{impatient(system, std::move(left))});
                    });
  }

  std::string session_id(const principal& owner, std::string_view channel) override {
    return seal_.wrap(random_id(), session_binding(owner, channel));
  }

  session_actor open(const std::string& id, const principal& owner) override {
    directory_.send(open_record{id, owner.key});
    return sessions_->open_movable(id, writer_for(id));
  }

  std::optional<resumed_session> resume(const std::string& id, stored_session stored,
                                        caller_ptr owner) override {
    return sessions_->resume(id, std::move(stored), std::move(owner), writer_for(id));
  }

  void close(const std::string& id, answer<void> closed) override {
    directory_.send(delete_record{id, impatient(system_, std::move(closed))});
  }

  void on_moved(std::function<void(std::string)> moved) override {
    directory_.send(report_moves{std::move(moved)});
  }

  void seek_session(request asked, std::string_view id, std::string_view channel, posted body,
                    answer<std::optional<stored_session>> here) override {
    const auto& owner = asked.caller->who;
    auto origin = seal_.maker(id, session_binding(owner, channel));
    bool movable = channel == channel::official;
    if (!origin || (!movable && origin == seal_.process()))
      return here.deliver(std::optional<stored_session>{});
    inquiry wanted{std::string{*origin}, std::string{movable ? id : ""}, owner.key};
    auto query = movable ? "" : "?sessionId=" + config::url_encode(id);
    finder_->find({std::move(asked), std::move(body), std::move(query)}, std::move(wanted),
                  [here = std::move(here)](std::optional<stored_session> adopted) mutable {
                    here.deliver(std::move(adopted));
                  });
  }

  void seek_call(request asked, rpc::message retry, callback<> here) override {
    auto state = wire::to_string(retry.params["requestState"]);
    auto origin = seal_.maker(state, asked.caller->who.key);
    if (!origin || origin == seal_.process())
      return here();
    finder_->find(
        {std::move(asked), {{std::move(retry)}}}, {std::string{*origin}},
        [here = std::move(here)](const std::optional<stored_session>&) mutable { here(); });
  }

private:
  record_writer writer_for(const std::string& id) const {
    return [&system = system_, directory = directory_, id](std::string record,
                                                           answer<void> written) {
      directory.send(write_record{id, std::move(record), impatient(system, std::move(written))});
    };
  }

  runtime& system_;
  config::settings settings_;
  serving::seal seal_;
  std::shared_ptr<movable_sessions> sessions_;
  directory_actor directory_;
  std::shared_ptr<home_finder> finder_;

  /// Its router's routes hold this object.
  std::weak_ptr<doorkeeper> door_;
};

} // namespace

bool is_replica(const config::settings& settings) {
  return !settings.graph_service_endpoints.empty() &&
         settings.mcp_transport == config::transport::streamable_http;
}

expected<serving::seal> make_seal(const config::settings& settings, const config::secrets& secrets,
                                  const storage::engine& engine) {
  if (!is_replica(settings))
    return serving::seal{};
  bool given = !settings.state_key_ref.empty();
  auto key = given ? secrets.resolve(settings.state_key_ref)
                   : storage::attempt([&] { return engine_key(engine); });
  if (!key)
    return fail("{}: {}", given ? "STATE_KEY_REF" : "GRAPH_SERVICE_ENDPOINTS", key.error().message);
  if (key->size() < shortest_key)
    return fail(
        "STATE_KEY_REF: the key must have {} bytes or more; `openssl rand -hex 32` makes one",
        shortest_key);
  return serving::seal{std::move(*key)};
}

std::shared_ptr<replica_set> start(runtime& system, const config::settings& settings,
                                   storage::engine_ptr engine, const serving::seal& seal,
                                   std::shared_ptr<movable_sessions> sessions) {
  if (!is_replica(settings))
    return nullptr;
  return std::make_shared<engine_replicas>(system, settings, std::move(engine), seal,
                                           std::move(sessions));
}

} // namespace graph_os::http::replicas
