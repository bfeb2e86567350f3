#pragma once

#include <catch2/catch.hpp>

#include "actors/fleet/fleet.hpp"
#include "config/base/files.hpp"
#include "tests/support/actors.hpp"
#include "tests/support/files.hpp"

namespace graph_os::test {

/// A child of the older era, which answers all but `tools/call` by itself.
struct fake_child {
  void say(std::string text) const { events({upstream::received{std::move(text)}}); }
  void answer(size_t call) const { say(rpc::response(calls.at(call).id, R"({"content":[]})")); }
  void die() const { events({upstream::closed{"it exited with status 1"}}); }
  size_t count(std::string_view method) const { return std::ranges::count(methods, method); }

  upstream::listener events;
  std::vector<std::string> methods;
  std::vector<rpc::message> calls;
  size_t flushes_with_calls = 0;
  bool hangs = false;
  bool closed = false;
};

class fake_link final : public upstream::link {
public:
  explicit fake_link(std::shared_ptr<fake_child> child) : child_{std::move(child)} {}
  ~fake_link() override { child_->closed = true; }

  void start(upstream::listener events) override { child_->events = std::move(events); }

  void send(upstream::outgoing sent) override {
    auto message = rpc::parse(std::move(sent.text), wire::duplicate_keys::refuse).value();
    child_->methods.push_back(message.method);
    if (message.method == "tools/call")
      child_->calls.push_back(message);
    else if (message.is_request() && !child_->hangs)
      child_->say(rpc::response(message.id,
                                R"({"protocolVersion":"2025-11-25","capabilities":{"tools":{}},)"
                                R"("tools":[{"name":"work"}]})"));
  }

  void flush() override {
    child_->flushes_with_calls += flushed_ < child_->calls.size() ? 1 : 0;
    flushed_ = child_->calls.size();
  }

  void close(answer<void> ended) override {
    child_->closed = true;
    ended.deliver({});
  }

private:
  std::shared_ptr<fake_child> child_;
  size_t flushed_ = 0;
};

/// A fleet of fake children on a clock that stands still.
class fake_fleet {
public:
  /// `keys` are more members for the one entry, each with a comma before it.
  explicit fake_fleet(std::string_view keys = "", config::transport serving = {}) {
    values_.mcp_transport = serving;
    REQUIRE(make_private_folder(values_.config_folder));
    write_catalog(keys);
    auto open = [this](const upstream::link_target&) -> expected<std::unique_ptr<upstream::link>> {
      return std::make_unique<fake_link>(children.emplace_back(std::make_shared<fake_child>()));
    };
    fleet = std::make_unique<running_fleet>(
        start_fleet(system, values_, config::load_catalog(values_).value(),
                    {std::make_shared<config::secrets>(values_, nullptr), open}));
  }

  void write_catalog(std::string_view keys) const {
    REQUIRE(write_file(values_.mcp_config,
                       fmt::format(R"({{"mcpServers":{{"one":{{"command":"fake"{}}}}}}})", keys)));
  }

  server_actor server() const { return fleet->state.get()->at(0).server; }

  static connection_owner owner(const char* subject, const char* session = "") {
    return {std::make_shared<caller>(caller{.who = {"issuer", subject}}), session};
  }

  /// Sends a call without letting the actors run.
  received<mcp::outcome> send(tier level = tier::read, connection_owner from = owner("alice")) {
    received<mcp::outcome> ending;
    server().send(
        call_child{std::make_unique<child_request>(child_request{
                       ++last_call, std::move(from), level, "tools/call", R"({"name":"work"})"}),
                   ending.reply()});
    return ending;
  }

  received<mcp::outcome> call(tier level = tier::read, connection_owner from = owner("alice")) {
    auto ending = send(level, std::move(from));
    system.settle();
    return ending;
  }

  server_status status() {
    received<fleet_report> report;
    fleet->actor.send(report_fleet{report.reply()});
    system.settle();
    return report.get()->servers.at(0);
  }

  /// "result", "error", "waiting", or a refusal's code and whether the call ran.
  std::string how(received<mcp::outcome>& ending) {
    system.settle();
    if (!ending.arrived())
      return "waiting";
    if (!ending.get())
      return "error";
    if (const auto* no = std::get_if<mcp::refusal>(&*ending.get()))
      return fmt::format("{} {}", to_string(no->code), to_string(no->ran));
    return std::holds_alternative<mcp::result>(*ending.get()) ? "result" : "cancelled";
  }

  fake_child& newest() const { return *children.back(); }

private:
  scratch_folder folder_;
  config::settings values_ = config::default_settings(folder_.path());

public:
  runtime system{0};
  std::vector<std::shared_ptr<fake_child>> children;
  std::unique_ptr<running_fleet> fleet;
  uint64_t last_call = 0;
};

} // namespace graph_os::test
