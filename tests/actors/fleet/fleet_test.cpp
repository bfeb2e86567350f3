#include "tests/actors/fleet/fake_fleet.hpp"

using namespace graph_os;
using namespace std::chrono_literals;
using test::fake_fleet;

namespace {

struct recording_observer final : child_observer {
  void notify(std::string_view, wire::payload params) override {
    heard.emplace_back(params.text());
  }
  void ask(std::string_view, wire::payload, answer<mcp::outcome>) override {}
  std::vector<std::string> heard;
};

} // namespace

TEST_CASE("the first caller adopts the listing's connection, and the second gets its own") {
  fake_fleet all;
  CHECK(all.fleet->state.get()->at(0).listing->tools.size() == 1);
  all.call();
  CHECK(all.children.size() == 1);
  all.call(tier::read, fake_fleet::owner("bob"));
  REQUIRE(all.children.size() == 2);
  CHECK(all.children[0]->count("server/discover") == 1);
  CHECK(all.children[1]->methods ==
        std::vector<std::string>{"initialize", "notifications/initialized", "tools/call"});
}

TEST_CASE("calls that arrive together are written together") {
  fake_fleet all;
  for (int i = 0; i < 8; ++i)
    all.send();
  all.system.settle();
  CHECK(all.newest().calls.size() == 8);
  CHECK(all.newest().flushes_with_calls == 1);
}

TEST_CASE("each kind of actor, killed during a call, answers its caller and serves again") {
  std::string kind = GENERATE("connection", "server", "breaker", "fleet");
  CAPTURE(kind);
  fake_fleet all;
  auto hit = all.call(tier::write);
  REQUIRE(all.system.kill(kind) == 1);
  all.system.settle();
  if (kind == "breaker") {
    // It holds no call that is under way.
    all.children[0]->answer(0);
    CHECK(all.how(hit) == "result");
  } else {
    CHECK(all.how(hit) == (kind == "connection" ? "unavailable unknown" : "error"));
  }
  CHECK(all.children[0]->closed == (kind != "breaker"));
  auto next = all.call();
  all.system.advance(1s);
  all.newest().answer(all.newest().calls.size() - 1);
  CHECK(all.how(next) == "result");
}

TEST_CASE("when a child dies a read is sent once more, and a write never") {
  fake_fleet all;
  auto read = all.call(tier::read);
  auto write = all.call(tier::write);
  auto queued_write = all.call(tier::write);
  all.newest().die();
  CHECK(all.how(write) == "unavailable unknown");
  CHECK(all.status().state == "restarting");
  all.system.advance(625ms);
  REQUIRE(all.children.size() == 2);
  REQUIRE(all.newest().calls.size() == 2);
  all.newest().answer(0);
  CHECK(all.how(queued_write) == "result");
  all.newest().die();
  CHECK(all.how(read) == "unavailable unknown");
}

TEST_CASE("a write that an expired session turned down goes to a new one") {
  fake_fleet all;
  auto write = all.call(tier::write);
  auto id = static_cast<uint64_t>(wire::to_integer(all.newest().calls[0].id).value_or(0));
  all.newest().events({upstream::request_failed{id, "gone", 404, false, true}});
  all.system.settle();
  REQUIRE(all.children.size() == 2);
  all.newest().answer(0);
  CHECK(all.how(write) == "result");
  CHECK(all.status().restarts == 0);
}

TEST_CASE("a call that times out or is cancelled is cancelled at the child and frees its slot") {
  fake_fleet all{R"(,"max_concurrency":1,"call_timeout":10,"queue_timeout":12)"};
  auto slow = all.call();
  auto abandoned = all.call();
  auto impatient = all.call();
  all.system.advance(12s);
  CHECK(all.how(slow) == "timeout unknown");
  CHECK(all.how(impatient) == "busy no");
  all.server().send(cancel_call{2});
  CHECK(all.how(abandoned) == "cancelled");
  CHECK(all.newest().count("notifications/cancelled") == 2);
  CHECK(all.status().in_flight == 0);
  all.system.advance(1min);
  CHECK_FALSE(all.newest().closed);
}

TEST_CASE("a cancelled write keeps its turn until its child answers, dies or has had its time") {
  fake_fleet all;
  auto first = all.call(tier::write);
  all.call(tier::write, fake_fleet::owner("bob"));
  all.system.advance(5s);
  all.server().send(cancel_call{1});
  CHECK(all.how(first) == "cancelled");
  CHECK(all.children[0]->count("notifications/cancelled") == 1);
  all.system.advance(4s);
  CHECK(all.children[1]->calls.empty());
  SECTION("it answers") {
    all.children[0]->answer(0);
  }
  SECTION("it dies") {
    all.children[0]->die();
  }
  SECTION("it says nothing") {
    all.system.advance(1s);
  }
  all.system.settle();
  CHECK(all.children[1]->calls.size() == 1);
}

TEST_CASE("a write that times out keeps its turn for 20 s at most, and reads pass it") {
  fake_fleet all;
  auto slow = all.call(tier::write);
  all.system.advance(300s);
  CHECK(all.how(slow) == "timeout unknown");
  all.call(tier::write);
  all.call(tier::read);
  all.system.advance(19s);
  CHECK(all.newest().calls.size() == 2);
  all.system.advance(1s);
  CHECK(all.newest().calls.size() == 3);
}

TEST_CASE("one principal's timeouts hold back another only on a shared connection") {
  bool shared = GENERATE(false, true);
  fake_fleet all{fmt::format(R"(,"call_timeout":1,"breaker_threshold":1,"isolation":"{}")",
                             shared ? "shared" : "principal"),
                 config::transport::streamable_http};
  all.call();
  all.system.advance(1s);
  auto own = all.call();
  CHECK(all.how(own) == "circuit_open no");
  auto others = all.call(tier::read, fake_fleet::owner("bob"));
  CHECK(all.how(others) == (shared ? "circuit_open no" : "waiting"));
}

TEST_CASE("a principal whose children keep dying spends no other's restarts") {
  fake_fleet all{fmt::format(R"(,"max_restarts":1,"restart_window":60,"isolation":"{}")",
                             GENERATE("principal", "session")),
                 config::transport::streamable_http};
  for (int i = 0; i < 2; ++i) {
    all.call(tier::write);
    all.system.advance(1s);
    all.newest().die();
  }
  auto own = all.call();
  CHECK(all.how(own) == "unavailable no");
  auto others = all.call(tier::read, fake_fleet::owner("bob"));
  all.newest().die();
  all.system.advance(1s);
  all.newest().answer(0);
  CHECK(all.how(others) == "result");
  all.system.advance(60s);
  auto later = all.call();
  all.newest().answer(0);
  CHECK(all.how(later) == "result");
}

TEST_CASE("a child that answers no ping after a timeout is stopped") {
  fake_fleet all{R"(,"call_timeout":10)"};
  all.newest().hangs = true;
  all.call();
  all.system.advance(19s);
  CHECK_FALSE(all.newest().closed);
  all.system.advance(1s);
  CHECK(all.newest().closed);
}

TEST_CASE("timeouts open the breaker, and a trial call closes it") {
  fake_fleet all{R"(,"call_timeout":1,"breaker_threshold":2)"};
  all.call();
  all.call();
  all.system.advance(1s);
  auto refused = all.call();
  CHECK(all.how(refused) == "circuit_open no");
  all.system.advance(15s);
  auto trial = all.call();
  auto beside_trial = all.call();
  CHECK(all.how(beside_trial) == "circuit_open no");
  all.newest().answer(2);
  CHECK(all.how(trial) == "result");
  CHECK(all.status().breaker == "closed");
}

TEST_CASE("a child that has spent its restarts is refused at once until its window has passed") {
  fake_fleet all{R"(,"max_restarts":1,"restart_window":60)"};
  for (int i = 0; i < 2; ++i) {
    all.call(tier::write);
    all.system.advance(1s);
    all.newest().die();
  }
  auto refused = all.call();
  CHECK(all.how(refused) == "unavailable no");
  CHECK(all.status().state == "failed");
  CHECK_FALSE(all.fleet->state.get()->at(0).problem.empty());
  all.system.advance(60s);
  CHECK(all.fleet->state.get()->at(0).problem.empty());
  auto served = all.call();
  all.newest().answer(0);
  CHECK(all.how(served) == "result");
}

TEST_CASE("only a network service stops a child that has been used and is idle") {
  auto serving = GENERATE(config::transport::stdio, config::transport::streamable_http);
  fake_fleet all{"", serving};
  for (size_t i = 0; i < 2; ++i) {
    all.call();
    all.newest().answer(i);
    all.system.advance(599s);
    CHECK_FALSE(all.children[0]->closed);
  }
  all.system.advance(1s);
  CHECK(all.newest().closed == (serving != config::transport::stdio));
}

TEST_CASE("what follows a large message waits for it") {
  fake_fleet all;
  auto large = all.call(tier::write);
  auto text = wire::writer{}.text("text", std::string(rpc::large_text, 'x')).finish();
  all.newest().events({upstream::received{rpc::response(all.newest().calls[0].id, text)},
                       upstream::closed{"it exited"}});
  CHECK(all.how(large) == "result");
  CHECK(all.newest().closed);
}

TEST_CASE("a subscription is restored after a restart, and ends with its last subscriber") {
  fake_fleet all{R"(,"isolation":"shared")"};
  std::array observers{std::make_shared<recording_observer>(),
                       std::make_shared<recording_observer>()};
  for (const auto& observer : observers)
    all.server().send(watch_resource{fake_fleet::owner("alice"), "a://b", observer,
                                     test::received<mcp::outcome>{}.reply()});
  all.system.settle();
  if (GENERATE(true, false))
    all.newest().die();
  else
    all.system.kill("server");
  all.system.advance(1s);
  REQUIRE(all.children.size() == 2);
  all.server().send(unwatch_resource{"a://b", observers[0]});
  all.system.settle();
  for (const auto* params : {R"({"uri":"a://b/c"})", R"({"uri":"a://bc"})"})
    all.newest().say(rpc::notification("notifications/resources/updated", params));
  all.system.settle();
  CHECK(observers[0]->heard.empty());
  CHECK(observers[1]->heard == std::vector<std::string>{R"({"uri":"a://b/c"})"});
  CHECK(all.newest().count("resources/unsubscribe") == 0);
  all.server().send(unwatch_resource{"a://b", observers[1]});
  all.system.settle();
  CHECK(all.newest().count("resources/unsubscribe") == 1);
}

TEST_CASE("writes stay one at a time while a reload replaces the child") {
  fake_fleet all;
  auto old_write = all.call(tier::write);
  all.write_catalog(R"(,"args":["new"])");
  all.fleet->actor.send(reload_fleet{});
  all.system.settle();
  all.call(tier::write);
  REQUIRE(all.children.size() == 2);
  CHECK(all.newest().calls.empty());
  all.children[0]->answer(0);
  CHECK(all.how(old_write) == "result");
  CHECK(all.children[0]->closed);
  CHECK(all.newest().calls.size() == 1);
}

TEST_CASE("stopping the fleet answers every call, ends every child and starts no more") {
  fake_fleet all;
  auto running = all.call(tier::write);
  auto queued = all.call(tier::write);
  test::received<void> stopped;
  all.fleet->actor.send(stop_fleet{stopped.reply()});
  CHECK(all.how(running) == "unavailable unknown");
  CHECK(all.how(queued) == "unavailable no");
  CHECK(stopped.arrived());
  all.call();
  CHECK(all.children.size() == 1);
  CHECK(all.newest().closed);
}
