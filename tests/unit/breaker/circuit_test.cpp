#include <catch2/catch.hpp>

#include "actors/breaker/circuit.hpp"

using namespace graph_os;
using namespace std::chrono_literals;

namespace {

const instant start;

circuit opened() {
  circuit breaker{{3, 15s}};
  for (int i = 0; i < 3; ++i)
    breaker.record({health::failed}, start);
  return breaker;
}

} // namespace

TEST_CASE("only failures in a row open a circuit") {
  circuit breaker{{3, 15s}};
  for (auto state : {health::failed, health::failed, health::answered, health::failed,
                     health::unknown, health::failed})
    breaker.record({state}, start);
  CHECK(breaker.admit(start).admitted);
  breaker.record({health::failed}, start);
  CHECK(breaker.state(start) == "open");
  CHECK(breaker.admit(start + 5s).retry_after == 10s);
}

TEST_CASE("an open circuit admits one trial call after the cooldown") {
  auto breaker = opened();
  CHECK_FALSE(breaker.admit(start + 14s).admitted);
  CHECK(breaker.state(start + 15s) == "half_open");
  CHECK(breaker.admit(start + 15s).trial);
  CHECK_FALSE(breaker.admit(start + 1h).admitted);

  SECTION("and closes when that is answered") {
    breaker.record({health::answered, true}, start + 16s);
    CHECK(breaker.state(start + 16s) == "closed");
  }
  SECTION("and opens again when that fails") {
    breaker.record({health::failed, true}, start + 16s);
    CHECK_FALSE(breaker.admit(start + 30s).admitted);
    CHECK(breaker.admit(start + 31s).trial);
  }
  SECTION("and another when that is cancelled") {
    breaker.record({health::unknown, true}, start + 16s);
    CHECK(breaker.admit(start + 16s).trial);
  }
}

TEST_CASE("a call from before the circuit opened does not prolong the cooldown") {
  auto breaker = opened();
  breaker.record({health::failed}, start + 14s);
  CHECK(breaker.admit(start + 15s).trial);
}
