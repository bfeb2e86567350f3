#include <catch2/catch.hpp>

#include "actors/fleet/capacity.hpp"
#include "actors/fleet/connection/audience.hpp"
#include "actors/fleet/connection/handshake.hpp"
#include "actors/fleet/connection/intake.hpp"
#include "actors/fleet/listing/pager.hpp"
#include "actors/fleet/server/restarts.hpp"

using namespace graph_os;
using namespace graph_os::fleet;
using namespace std::chrono_literals;

namespace {

const instant origin = instant{} + 1h;

mcp::outcome answered(std::string text) {
  return mcp::result{wire::payload{std::move(text)}};
}

child_request call_of(const char* subject, const char* session) {
  return {.owner = {std::make_shared<caller>(caller{.who = {"issuer", subject}}), session}};
}

} // namespace

TEST_CASE("backoff doubles from half a second and never passes 30 s") {
  CHECK(backoff(1, 0) == 500ms);
  CHECK(backoff(3, 0) == 2s);
  CHECK(backoff(3, 1) == 2500ms);
  CHECK(backoff(1000, 1) == 30s);
}

TEST_CASE("a spent restart budget lasts until its oldest failure leaves the window") {
  restart_policy policy;
  for (auto time : {0s, 10s, 20s}) {
    CHECK_FALSE(policy.exhausted(origin + time));
    for (int together = 0; together < 50; ++together)
      policy.failed({2, 300s}, origin + time, 0);
    policy.answered();
  }
  CHECK(policy.exhausted(origin + 299s));
  CHECK(policy.not_before() == origin + 300s);
}

TEST_CASE("seats go to callers first, and past the cap an idle one is reclaimed or none given") {
  using kind = capacity::decision::kind;
  capacity seats{2, 1};
  std::map<uint64_t, instant> idle{{1, instant::max()}, {2, instant::max()}};
  auto decisions = [&] {
    std::vector<std::pair<kind, uint64_t>> all;
    while (auto next = seats.next([&](uint64_t id) { return idle.at(id); }))
      all.emplace_back(next->type, next->id);
    return all;
  };
  auto only = [](kind type, uint64_t id) { return std::vector{std::pair{type, id}}; };
  seats.ask(1, false);
  seats.ask(2, true);
  CHECK(decisions() == only(kind::grant, 2));
  seats.started(2);
  CHECK(decisions() == only(kind::grant, 1));
  seats.started(1);
  seats.ask(3, true);
  CHECK(decisions() == only(kind::refuse, 3));
  idle = {{1, origin + 1s}, {2, origin}};
  seats.ask(4, true);
  CHECK(decisions() == only(kind::reclaim, 2));
  seats.release(2);
  CHECK(decisions() == only(kind::grant, 4));
}

TEST_CASE("a child's request reaches one session or one sessionless call, and nobody else") {
  auto first = call_of("alice", "s1"), second = call_of("alice", "s1");
  auto other = call_of("alice", "s2"), loose = call_of("alice", ""), bobs = call_of("bob", "");
  audience listeners{true};
  auto pick = [&](std::vector<const child_request*> calls, duration later = {}) {
    return listeners.pick(calls, origin + later);
  };
  CHECK(pick({&first, &second}) == &second);
  CHECK(pick({&loose}) == &loose);
  CHECK_FALSE(pick({&first, &other}));
  CHECK_FALSE(pick({&loose, &loose}));
  CHECK_FALSE(pick({&loose, &first}));
  listeners.abandoned(bobs, origin);
  CHECK_FALSE(pick({&loose}));
  CHECK(pick({&bobs}) == &bobs);
  CHECK(pick({&loose}, 30s) == &loose);
}

TEST_CASE("a child's era follows from its answer to the probe") {
  using step = handshake::step;
  handshake greeting{config::child_protocol::automatic, std::nullopt};
  auto modern = answered(R"({"supportedVersions":["2026-07-28"]})");
  auto legacy = answered(R"({"protocolVersion":"2025-06-18"})");
  REQUIRE(greeting.begin() == step::discover);

  SECTION("a discovery result means the new era") {
    CHECK(greeting.discovered({.outcome = modern}) == step::done);
    CHECK(greeting.revision() == mcp::modern);
  }
  SECTION("any other answer means the old one") {
    auto reply = GENERATE(mcp::outcome{rpc::make_failure(-32601, "no")},
                          mcp::outcome{rpc::make_failure(-32000, "no")}, answered("{}"));
    CHECK(greeting.discovered({.outcome = reply}) == step::initialize);
    CHECK(greeting.initialized({.outcome = legacy}) == step::done);
    CHECK(greeting.revision() == mcp::revision::v2025_06_18);
  }
  SECTION("a new child that was only slow is still found to be new") {
    CHECK(greeting.silence() == step::initialize);
    CHECK(greeting.discovered({.outcome = modern}) == step::wait);
    CHECK(greeting.initialized({.outcome = rpc::make_failure(-32601, "no")}) == step::done);
    CHECK(greeting.revision() == mcp::modern);
  }
  SECTION("a child of a later revision is not sent initialize") {
    auto refusal =
        rpc::make_failure(rpc::unsupported_version, "", R"({"supported":["2099-01-01"]})");
    CHECK(greeting.discovered({.outcome = refusal}) == step::failed);
    CHECK_THAT(greeting.failure().cause, Catch::Contains("2099-01-01"));
  }
}

TEST_CASE("a remembered era is tried first, and the other when that fails") {
  handshake greeting{config::child_protocol::automatic, mcp::newest_legacy};
  CHECK(greeting.begin() == handshake::step::initialize);
  CHECK(greeting.initialized({.outcome = rpc::make_failure(-32601, "no")}) ==
        handshake::step::discover);
}

TEST_CASE("a list whose cursor comes round again is an error") {
  listing_pager pager{{.capabilities = R"({"tools":{}})"}, mcp::modern};
  CHECK(pager.take(answered(R"({"tools":[{"name":"a"}],"nextCursor":""})")));
  CHECK(pager.next().value_or(child_request{}).params == R"({"cursor":""})");
  CHECK_FALSE(pager.take(answered(R"({"tools":[{"name":"a"}],"nextCursor":""})")));
}

TEST_CASE("a secret is masked in a result but not in the id that happens to spell it") {
  auto response = std::get<heard_response>(digest(
      {R"({"jsonrpc":"2.0","id":123456,"result":{"pin":"123456"}})"}, mask_of({"123456"}), false));
  CHECK(response.request == 123456);
  CHECK(std::get<mcp::result>(response.outcome).object.text() == R"({"pin":"[masked]"})");
}

TEST_CASE("a broken response ends its request, and a log line with an id does not") {
  auto broken = digest({R"({"jsonrpc":"2.0","id":4,"result":{"a":NaN}})"}, {}, false);
  CHECK(std::get<heard_response>(broken).request == 4);
  CHECK(std::holds_alternative<heard_noise>(digest({R"({"id":4,"level":"info"})"}, {}, false)));
}

TEST_CASE("each line of a secret with several is masked in a log") {
  auto secrets = mask_of({"-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\n-----END KEY-----"});
  CHECK(log_line("got MIIEvQIBADANBgkqhkiG9w0B\x1b", secrets) == R"(got [masked]\u001B)");
}
