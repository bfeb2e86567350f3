#include "actors/session/sessions.hpp"

#include "actors/runtime/spawn.hpp"
#include "actors/session/session.hpp"
#include "config/base/crypto.hpp"

namespace graph_os {
namespace {

class session_spawner final : public session_source {
public:
  session_spawner(runtime& system, session_services services)
      : system_{system}, shared_{std::make_shared<serving::commons>(std::move(services))} {
    while (pool_.size() < std::max<size_t>(shared_->settings->actor_session_pool, 1))
      pool_.push_back(start({.pool_index = pool_.size()}));
  }

  session_actor open(std::string_view id) override {
    return start({.hash = sha256_hex(id).substr(0, 32)});
  }

  std::string session_id() override { return shared_->seal.wrap(random_id(), "session"); }

  const session_actor& stateless(const rpc::message& request) override {
    auto state = request.params["requestState"];
    auto holder = state.empty() ? std::nullopt : serving::ticket::holder(wire::to_string(state));
    return pool_[(holder ? *holder : next_++) % pool_.size()];
  }

  const std::vector<session_actor>& pool() const override { return pool_; }

private:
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

std::shared_ptr<session_source> start_sessions(runtime& system, session_services services) {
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
