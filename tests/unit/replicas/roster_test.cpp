#include "transports/http/replicas/roster.hpp"

#include <catch2/catch.hpp>
#include <random>
#include <set>

#include "tests/support/engine.hpp"
#include "transports/http/replicas/address.hpp"

using namespace graph_os;
using namespace graph_os::http::replicas;
using namespace std::chrono_literals;

namespace {

struct roster_rig {
  roster join(const std::string& process) {
    roster one{test::engine_in(folder), "key", 1h};
    REQUIRE(one.join({process, "http://" + process}, now));
    return one;
  }

  static void open(roster& home, const std::string& id, std::string record = "record") {
    home.open(id, "alice");
    home.keep(id, std::move(record));
    home.flush();
  }

  whereabouts locate(roster& asking, std::string id, std::string unreachable = "") const {
    return asking.locate({"a", std::move(id), "alice", std::move(unreachable)}, now);
  }

  void wait_out(roster& watching) const {
    for (int beat = 0; beat <= most_missed_beats; ++beat)
      watching.beat("", now);
  }

  test::scratch_folder folder;
  timestamp now = timestamp{} + 1000h;
};

} // namespace

TEST_CASE_METHOD(roster_rig, "a session stays with a live replica, even one that is unreachable") {
  auto a = join("a"), b = join("b");
  open(a, "s");
  CHECK(locate(b, "s", "a").elsewhere.value().url == "http://a");
}

TEST_CASE_METHOD(roster_rig, "a session is adopted once, with its last record, for its owner") {
  auto a = join("a"), b = join("b"), c = join("c");
  open(a, "s");
  a.keep("s", "newer");
  a.leave(now);
  CHECK_FALSE(b.locate({"a", "s", "bob"}, now).adopted);
  auto adopted = locate(b, "s").adopted.value();
  CHECK(adopted.record == "newer");
  CHECK(adopted.moves == 1);
  CHECK_FALSE(locate(b, "s").adopted);
  CHECK(locate(c, "s").elsewhere.value().process == "b");
}

TEST_CASE_METHOD(roster_rig, "a closed session, or one left for too long, is not adopted") {
  auto a = join("a"), b = join("b");
  open(a, "closed");
  open(a, "left");
  a.close("closed");
  a.keep("closed", "late");
  a.leave(now);
  CHECK_FALSE(locate(b, "closed").adopted);
  now += 1h;
  CHECK_FALSE(locate(b, "left").adopted);
}

TEST_CASE_METHOD(roster_rig, "beats that are missed around a failure of the engine do not add up") {
  auto a = join("a"), b = join("b");
  for (int outage = 0; outage < 3; ++outage) {
    for (int beat = 0; beat < most_missed_beats; ++beat)
      b.beat("", now);
    b.forget_silences();
  }
  CHECK(b.contacts()->contains("a"));
  wait_out(b);
  CHECK(b.contacts()->empty());
}

TEST_CASE_METHOD(roster_rig, "after its next beat a replica is home only to what no other serves") {
  std::mt19937 random{7};
  std::vector<roster> all;
  for (const auto* name : {"a", "b", "c"})
    all.push_back(join(name));
  std::map<std::string, std::set<size_t>> serving;
  for (const auto* id : {"1", "2", "3", "4"}) {
    open(all[0], id);
    serving[id] = {0};
  }
  size_t adoptions = 0;
  for (int round = 0; round < 20; ++round) {
    wait_out(all[random() % all.size()]);
    for (auto& [id, homes] : serving)
      if (size_t asked = random() % all.size(); locate(all[asked], id).adopted) {
        homes.insert(asked);
        ++adoptions;
      }
    for (size_t one = 0; one < all.size(); ++one) {
      all[one].beat("", now);
      for (const auto& id : all[one].take_moved())
        serving[id].erase(one);
    }
    for (const auto& [id, homes] : serving)
      REQUIRE(homes.size() == 1);
  }
  CHECK(adoptions > 10);
}

TEST_CASE_METHOD(roster_rig, "the engine's key is made once") {
  CHECK(engine_key(*test::engine_in(folder)) == engine_key(*test::engine_in(folder)));
}

TEST_CASE("a replica's URL is the setting, or else one that another machine can use") {
  auto settings = config::default_settings("/nonexistent");
  CHECK(own_url(settings, 9000) == "http://127.0.0.1:9000");
  settings.mcp_host = "0.0.0.0";
  CHECK_THAT(own_url(settings, 9000), Catch::Matches(R"(http://[1-9][\d.]+:9000)"));
  settings.mcp_replica_url = "https://replica.test:8443/";
  CHECK(own_url(settings, 9000) == "https://replica.test:8443");
}
