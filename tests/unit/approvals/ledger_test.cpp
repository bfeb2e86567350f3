#include "actors/approvals/ledger.hpp"

#include <catch2/catch.hpp>
#include <thread>

#include "config/secrets/mask.hpp"
#include "tests/support/engine.hpp"
#include "tests/support/proposals.hpp"

using namespace graph_os;
using namespace std::chrono_literals;
using test::proposal;

namespace {

struct consents {
  confirmation state_of(const proposed_call& asked) { return ledger.take(asked, now).state; }

  std::string approve(const proposed_call& asked, bool remember = false) {
    auto id = ledger.request(asked, now).value();
    REQUIRE(ledger.decide(id, {true, remember, "carol"}, now));
    return id;
  }

  test::scratch_folder folder;
  storage::engine_ptr engine = test::engine_in(folder);
  approvals::ledger ledger{engine};
  timestamp now = timestamp::clock::now();
  proposed_call call = proposal("alice");
  caller person{.local = true};
};

} // namespace

TEST_CASE_METHOD(consents, "an approval lets its own call through, once") {
  auto id = ledger.request(call, now).value();
  CHECK(ledger.request(call, now + 1s) == id);
  CHECK(state_of(call) == confirmation::pending);
  CHECK(approve(call) == id);
  CHECK(state_of(proposal("bob")) == confirmation::pending);
  CHECK(state_of(proposal("alice", R"({"a":1})")) == confirmation::pending);
  auto given = ledger.take(call, now);
  CHECK(given.state == confirmation::confirmed);
  CHECK(given.approval_id == id);
  CHECK(given.approved_by == "carol");
  CHECK(state_of(call) == confirmation::pending);
  CHECK_FALSE(ledger.decide(id, {true}, now));
  CHECK(ledger.request(call, now) != id);
}

TEST_CASE_METHOD(consents, "a request and an approval each lapse after ten minutes") {
  auto id = ledger.request(call, now).value();
  now += consent_lifetime;
  CHECK(ledger.pending(person, "", now).empty());
  CHECK_FALSE(ledger.decide(id, {true}, now));
  approve(call);
  CHECK(ledger.request(call, now + 9min));
  now += consent_lifetime;
  CHECK(state_of(call) == confirmation::pending);
}

TEST_CASE_METHOD(consents, "a denial is reported once, and cannot be turned into an approval") {
  auto id = ledger.request(call, now).value();
  REQUIRE(ledger.decide(id, {false, true, "carol"}, now));
  CHECK_FALSE(ledger.decide(id, {true}, now));
  CHECK(state_of(call) == confirmation::declined);
  CHECK(state_of(call) == confirmation::pending);
}

TEST_CASE_METHOD(consents,
                 "an accepted form spends the id, and a late one approves only its call") {
  approve(call);
  ledger.spend(call, false, now);
  CHECK(state_of(call) == confirmation::pending);
  auto id = ledger.request(call, now).value();
  CHECK_FALSE(ledger.decide(id, {true}, now, "another digest"));
  CHECK(ledger.decide(id, {true}, now, call.digest));
}

TEST_CASE_METHOD(consents, "remember covers one definition in one session for eight hours") {
  if (GENERATE(true, false))
    approve(call, true);
  else
    ledger.spend(call, true, now);
  const auto later = proposal("alice", R"({"a":1})");
  CHECK(state_of(later) == confirmation::remembered);
  std::vector<proposed_call> uncovered(5, later);
  uncovered[0].holder = "another session";
  uncovered[1].fingerprint = "f2";
  uncovered[2].tool = "fs__delete";
  uncovered[3].waivable = false;
  uncovered[4] = proposal("bob");
  for (const auto& other : uncovered)
    CHECK(state_of(other) == confirmation::pending);
  now += 8h;
  CHECK(state_of(later) == confirmation::pending);
}

TEST_CASE_METHOD(consents, "a reviewer needs approve for its own calls, and admin for another's") {
  REQUIRE(ledger.request(call, now));
  REQUIRE(ledger.request(proposal("bob"), now));
  auto seen_with = [&](scope_set scopes) {
    return ledger.pending(*test::caller_named("alice", scopes), "", now).size();
  };
  CHECK(seen_with({scope::admin}) == 0);
  CHECK(seen_with({scope::approve}) == 1);
  CHECK(seen_with({scope::approve, scope::admin}) == 2);
}

TEST_CASE_METHOD(consents, "stored arguments hide resolved secrets, and large ones come by id") {
  config::remember_secret("s3cr3t-of-the-ledger");
  REQUIRE(ledger.request(proposal("alice", R"({"a":"s3cr3t-of-the-ledger"})"), now));
  auto large = R"({"a":")" + std::string(1 << 20, 'x') + "\"}";
  auto id = ledger.request(proposal("alice", large), now + 1s).value();
  auto listed = ledger.pending(person, "", now);
  CHECK(listed.at(0).arguments.empty());
  CHECK(listed.at(1).arguments == R"({"a":"[masked]"})");
  CHECK(ledger.pending(person, id, now).at(0).arguments == large);
}

TEST_CASE_METHOD(consents, "waiting calls are bounded for each principal and for all") {
  approvals::ledger small{engine, {.calls_per_principal = 2, .calls = 3, .bytes_per_principal = 8}};
  REQUIRE(small.request(proposal("alice", "[1]"), now));
  CHECK_FALSE(small.request(proposal("alice", "[12345678]"), now));
  REQUIRE(small.request(proposal("alice", "[2]"), now));
  CHECK_FALSE(small.request(proposal("alice", "[]"), now));
  CHECK(small.request(proposal("alice", "[2]"), now));
  CHECK(small.request(proposal("bob"), now));
  CHECK_FALSE(small.request(proposal("carol"), now));
  CHECK(small.request(proposal("carol"), now + consent_lifetime));
}

TEST_CASE_METHOD(consents, "of connections that race for one approval exactly one gets it") {
  std::vector<approvals::ledger> rivals;
  while (rivals.size() < 4)
    rivals.emplace_back(engine).take(call, now);
  for (int round = 0; round < 20; ++round) {
    approve(call);
    std::atomic<int> winners = 0;
    std::vector<std::jthread> racing;
    racing.reserve(rivals.size());
    for (auto& rival : rivals)
      racing.emplace_back(
          [&] { winners += rival.take(call, now).state == confirmation::confirmed; });
    racing.clear();
    REQUIRE(winners == 1);
  }
}
