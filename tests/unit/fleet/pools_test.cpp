#include <catch2/catch.hpp>
#include <list>
#include <random>
#include <set>

#include "actors/fleet/server/pools.hpp"

using namespace graph_os::fleet;

namespace {

struct test_call : pools::ticket {
  std::string key;
  bool alone = false;
};

/// Carries out the decisions, and checks each against the limits.
class checked_pools : pools::effects {
public:
  explicit checked_pools(pool_limits given) : limits{given}, rules{*this, given} {}

  pools::admission submit(const std::string& key, bool alone = false, bool single_use = false) {
    auto& call = calls.emplace_back();
    call.key = key;
    call.alone = alone;
    auto admission = rules.submit(call, {key, alone, single_use});
    if (admission != pools::admission::taken)
      calls.pop_back();
    return admission;
  }

  void finish(std::list<test_call>::iterator call) {
    rules.finish(*call);
    calls.erase(call);
  }

  void start_all() {
    for (auto id : std::set{opened})
      rules.ready(id);
  }

  pool_limits limits;
  pools rules;
  std::list<test_call> calls;
  std::set<connection_id> opened;

private:
  void open(connection_id id) override { opened.insert(id); }
  void idle_changed(connection_id, bool) override {}

  void send(pools::ticket& ticket, connection_id id) override {
    const auto& key = static_cast<test_call&>(ticket).key;
    REQUIRE(opened.contains(id));
    REQUIRE(owners_.try_emplace(id, key).first->second == key);
    REQUIRE(in_flight_on(id) <= limits.max_concurrency);
    REQUIRE(std::ranges::count_if(calls, [](auto& one) { return one.alone && one.sent_on(); }) <=
            1);
  }

  void close(connection_id id) override {
    REQUIRE(in_flight_on(id) == 0);
    REQUIRE(opened.erase(id) == 1);
  }

  size_t in_flight_on(connection_id id) const {
    return std::ranges::count(calls, id, &test_call::sent_on);
  }

  std::map<connection_id, std::string> owners_;
};

template <class Range>
auto any_of_these(Range& range, std::mt19937& random) {
  return std::next(range.begin(), static_cast<ptrdiff_t>(random() % range.size()));
}

} // namespace

TEST_CASE("whatever happens, owners stay apart, limits hold and every call gets its turn") {
  std::mt19937 random{GENERATE(range(0U, 100U))};
  checked_pools all{{1 + random() % 5, 1 + random() % 3, 1 + random() % 3, 6}};
  all.rules.add_spare();
  for (int step = 0; step < 300; ++step) {
    auto choice = random() % 20;
    auto owner = random() % 6;
    if (choice < 8)
      all.submit(std::to_string(owner), random() % 3 == 0, owner == 0);
    else if (choice < 14 && !all.calls.empty())
      all.finish(any_of_these(all.calls, random));
    else if (choice < 18 && !all.opened.empty())
      all.rules.ready(*any_of_these(all.opened, random));
    else if (choice < 19 && !all.opened.empty())
      all.rules.retire(*any_of_these(all.opened, random));
    else
      all.rules.release(std::to_string(owner));
    REQUIRE(all.rules.active_count() <= all.limits.max_connections);
  }
  while (!all.calls.empty()) {
    all.start_all();
    auto running = std::ranges::find_if(all.calls, &test_call::sent_on);
    REQUIRE(running != all.calls.end());
    all.finish(running);
  }
  CHECK(all.opened.size() == all.rules.active_count());
}

TEST_CASE("past the cap the longest idle connection goes, and with none idle the call is refused") {
  checked_pools all{{.max_connections = 2}};
  all.submit("a");
  all.submit("b");
  all.start_all();
  CHECK(all.submit("c") == pools::admission::no_connection);
  auto of_a = all.calls.front().sent_on();
  auto of_b = all.calls.back().sent_on();
  all.finish(std::next(all.calls.begin()));
  all.finish(all.calls.begin());
  CHECK(all.submit("c") == pools::admission::taken);
  CHECK(all.opened.contains(of_a));
  CHECK_FALSE(all.opened.contains(of_b));
}

TEST_CASE("a write that waits holds up neither reads nor the writes of a pool that is ready") {
  checked_pools all{{}};
  all.submit("ready", true);
  all.start_all();
  all.submit("starting", true);
  all.submit("ready", true);
  all.submit("ready");
  CHECK(all.calls.back().sent_on() != 0);
  all.finish(all.calls.begin());
  CHECK(all.calls.front().queued());
  CHECK(std::next(all.calls.begin())->sent_on() != 0);
}

TEST_CASE("a pool grows only while all its connections are working") {
  checked_pools all{{.pool_size = 2}};
  all.submit("a");
  all.start_all();
  all.finish(all.calls.begin());
  all.submit("a");
  CHECK(all.opened.size() == 1);
  for (int i = 0; i < 30; ++i)
    all.submit("a");
  all.start_all();
  CHECK(all.opened.size() == 2);
  CHECK(std::ranges::count_if(all.calls, &test_call::sent_on) == 16);
}
