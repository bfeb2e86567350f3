#include "transports/http/transport.hpp"

#include <catch2/catch.hpp>

#include "tests/support/actors.hpp"

using namespace graph_os;
using namespace graph_os::http;
using namespace std::chrono_literals;

namespace {

/// Keeps how it was answered.
struct noted_exchange final : exchange {
  std::string_view method() const override { return "POST"; }
  std::string_view path() const override { return "/mcp"; }
  std::string parameter(std::string_view) const override { return {}; }
  std::string_view header(std::string_view) const override { return {}; }
  mcp::header_list headers(std::string_view) const override { return {}; }
  body_fault fault() const override { return body_fault::none; }
  std::string take_body() override { return {}; }
  bool vouch(const std::string&) override { return true; }
  void resume(callback<> action) override { action(); }
  void add_header(std::string name, std::string value) override { added[name] = value; }
  void send_event(std::string, std::string_view) override {}
  void keep_alive() override {}
  void on_lost(callback<> action) override { lost = std::move(action); }
  void stand_until(instant) override {}

  void respond(int with, std::string text, std::string_view) override {
    status = with;
    body = std::move(text);
    lost = {};
  }

  int status = 0;
  std::string body;
  std::map<std::string, std::string> added;
  callback<> lost;
};

struct probed_sessions final : session_source {
  session_actor open(std::string_view) override { return session.address(); }
  std::string session_id() override { return std::to_string(++opened); }
  const session_actor& stateless(const rpc::message&) override { return none.at(0); }
  const std::vector<session_actor>& pool() const override { return none; }

  test::probe<session_actor> session;
  std::vector<session_actor> none;
  int opened = 0;
};

rpc::message message_of(std::string_view method) {
  return rpc::parse(rpc::request("7", method, "{}"), wire::duplicate_keys::refuse).value();
}

struct transport_rig {
  std::shared_ptr<noted_exchange> ask(
      const std::function<transport_actor::message(request)>& make) {
    auto http = std::make_shared<noted_exchange>();
    transport.send(make({http, alice}));
    system.settle();
    return http;
  }

  std::string initialize() {
    auto http =
        ask([](request asked) { return begin_session{asked, {}, message_of("initialize")}; });
    sessions->session.take<from_client>().at(0).reply.deliver(
        client_reply{rpc::response("7", R"({"protocolVersion":"2025-11-25"})")});
    system.settle();
    return http->added.at("Mcp-Session-Id");
  }

  std::shared_ptr<noted_exchange> call(const std::string& id) {
    return ask([&](request asked) {
      return post_to_session{asked, id, {}, {{message_of("tools/call")}}};
    });
  }

  /// Answers the calls in flight as a session actor does.
  void answer_calls(const client_reply& reply) {
    for (auto& waiting : sessions->session.take<from_client>())
      waiting.reply.deliver(reply);
  }

  runtime system{0};
  caller_ptr alice = std::make_shared<const caller>(caller{.who = {"issuer", "alice"}});
  std::shared_ptr<probed_sessions> sessions = std::make_shared<probed_sessions>();
  transport_actor transport =
      start_transport(system, config::default_settings("/nonexistent"), sessions);
};

} // namespace

TEST_CASE("killed in the middle of a call, the transport leaves an error and serves again") {
  transport_rig rig;
  auto id = rig.initialize();
  auto in_flight = rig.call(id);
  REQUIRE(rig.system.kill("http") == 1);
  rig.system.settle();
  REQUIRE(rig.sessions->session.take<end_session>().size() == 1);
  rig.answer_calls({});
  CHECK(wire::object{wire::object{in_flight->body}["error"]}["code"] == "-32603");
  CHECK(wire::object{in_flight->body}["id"] == "7");

  CHECK(rig.call(id)->status == 404);
  auto next = rig.call(rig.initialize());
  rig.answer_calls({"the result"});
  CHECK(next->body == "the result");
}

TEST_CASE("a call whose session actor dies gets an error") {
  transport_rig rig;
  auto in_flight = rig.call(rig.initialize());
  rig.sessions->session.take<from_client>();
  CHECK_THAT(in_flight->body, Catch::Contains("-32603") && Catch::Contains("may have run"));
}

TEST_CASE("a session idles out an hour after its last use, and never during a call") {
  transport_rig rig;
  auto id = rig.initialize();
  rig.call(id);
  rig.system.advance(150min);
  rig.answer_calls({"done"});
  rig.system.advance(59min);
  CHECK(rig.sessions->session.take<end_session>().empty());
  rig.system.advance(2min);
  CHECK(rig.sessions->session.take<end_session>().size() == 1);
  CHECK(rig.call(id)->status == 404);
}

TEST_CASE("an initialize that fails leaves no session") {
  transport_rig rig;
  auto http =
      rig.ask([](request asked) { return begin_session{asked, {}, message_of("initialize")}; });
  rig.answer_calls({"an error", rpc::invalid_params});
  rig.system.settle();
  CHECK(http->added.empty());
  CHECK(rig.call("1")->status == 404);
}
