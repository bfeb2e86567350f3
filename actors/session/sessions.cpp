#include "actors/session/sessions.hpp"

#include "actors/runtime/spawn.hpp"
#include "actors/session/session.hpp"
#include "config/base/crypto.hpp"

namespace graph_os {
namespace {

/// Goes the way of the client's own request, so it is checked and audited again.
from_client renewed_subscription(const std::string& uri, const caller_ptr& owner) {
  auto params = wire::writer{}.text("uri", uri).finish();
  wire::payload text{rpc::request(R"("graph-os/renew")", "resources/subscribe", params)};
  return {rpc::read(std::move(text)).value(), owner, channel::official, nullptr,
          [](const expected<client_reply>&) {}};
}

class session_spawner final : public movable_sessions {
public:
  session_spawner(runtime& system, session_services services)
      : system_{system}, shared_{std::make_shared<serving::commons>(std::move(services))} {
    while (pool_.size() < std::max<size_t>(shared_->settings->actor_session_pool, 1))
      pool_.push_back(start({.pool_index = pool_.size()}));
  }

  session_actor open(std::string_view id) override { return start(memory_for(id)); }

  session_actor open_movable(std::string_view id, record_writer write) override {
    auto memory = memory_for(id);
    memory.kept = std::make_unique<serving::kept_session>(serving::kept_session{std::move(write)});
    return start(std::move(memory));
  }

  std::optional<resumed_session> resume(std::string_view id, stored_session stored,
                                        caller_ptr owner, record_writer write) override {
    auto record = serving::session_record::read(stored.record);
    if (!record)
      return std::nullopt;
    auto memory = memory_for(id);
    memory.client = record->client;
    memory.mounted = std::move(record->mounted);
    memory.kept = std::make_unique<serving::kept_session>(serving::kept_session{
        std::move(write), stored.moves, std::move(stored.record), memory.mounted.size()});
    auto actor = start(std::move(memory));
    for (const auto& uri : record->subscriptions)
      actor.send(renewed_subscription(uri, owner));
    return resumed_session{std::move(actor), record->client.revision};
  }

  std::string session_id() override { return shared_->seal.wrap(random_id(), "session"); }

  const session_actor& stateless(const rpc::message& request) override {
    auto state = request.params["requestState"];
    auto holder = state.empty() ? std::nullopt : serving::ticket::holder(wire::to_string(state));
    return pool_[(holder ? *holder : next_++) % pool_.size()];
  }

  const std::vector<session_actor>& pool() const override { return pool_; }

private:
  static serving::session_memory memory_for(std::string_view id) {
    return {.hash = sha256_hex(id).substr(0, 32)};
  }

  session_actor start(serving::session_memory memory) {
    return spawn<serving::session>(system_, placement::loop, shared_,
                                   std::make_shared<serving::session_memory>(std::move(memory)));
  }

  runtime& system_;
  std::shared_ptr<serving::commons> shared_;
  std::vector<session_actor> pool_;
  std::atomic<size_t> next_ = 0;
};

builtin forwarder(std::string name, std::string description, tier most) {
  return {
      .name = std::move(name),
      .description = std::move(description),
      .input_schema =
          R"({"type":"object","properties":{)"
          R"("name":{"type":"string","description":"The tool's prefixed_name"},)"
          R"("arguments":{"anyOf":[{"type":"object","additionalProperties":true},{"type":"string"}],)"
          R"("description":"The tool's arguments, as an object or as JSON text"}},)"
          R"("required":["name"],"additionalProperties":false})",
      .resident = true,
      .forwards_up_to = most};
}

} // namespace

std::shared_ptr<movable_sessions> start_sessions(runtime& system, session_services services) {
  return std::make_shared<session_spawner>(system, std::move(services));
}

builtin_list forwarding_tools() {
  return {forwarder("call_tool",
                    "Call any tool that find_tools returned, without loading it. A tool of the "
                    "write tier waits for a person's confirmation.",
                    tier::write),
          forwarder("call_read_tool",
                    "Call a tool of the read tier that find_tools returned, without loading it. "
                    "Prefer this to call_tool for reading.",
                    tier::read)};
}

} // namespace graph_os
