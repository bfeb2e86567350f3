#include "transports/http/engine_probe.hpp"

#include <catch2/catch.hpp>
#include <future>

using namespace graph_os;
using namespace std::chrono_literals;

TEST_CASE("any number of readiness checks ask the engine once a second") {
  runtime system{0};
  size_t questions = 0;
  bool up = true;
  auto probe = std::make_shared<http::engine_probe>(system, [&] { return ++questions > 0 && up; });
  auto yeses_of = [&](size_t checks) {
    size_t yeses = 0;
    for (size_t i = 0; i < checks; ++i)
      probe->ask([&](bool answered) { yeses += answered ? 1 : 0; });
    system.settle();
    return yeses;
  };
  CHECK(yeses_of(50) == 50);
  up = false;
  CHECK(yeses_of(1000) == 1000);
  system.advance(1s);
  CHECK(yeses_of(50) == 0);
  CHECK(questions == 2);
}

TEST_CASE("an engine that stays silent is not ready, and is not asked again meanwhile") {
  runtime system{1};
  std::promise<bool> late;
  std::atomic<size_t> questions = 0;
  auto probe = std::make_shared<http::engine_probe>(
      system, [&, answer = late.get_future().share()] { return ++questions > 0 && answer.get(); });
  for (int i = 0; i < 2; ++i) {
    std::promise<bool> told;
    auto answer = told.get_future();
    probe->ask([told = std::move(told)](bool answered) mutable { told.set_value(answered); });
    CHECK_FALSE(answer.get());
  }
  CHECK(questions == 1);
  late.set_value(true);
}
