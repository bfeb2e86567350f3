#include "transports/http/routing/token_queue.hpp"

#include <catch2/catch.hpp>

using namespace graph_os;

namespace {

struct refusing_validator final : config::token_validator {
  caller_ptr cached(std::string_view, timestamp) const override { return nullptr; }
  expected<void> refresh_keys(timestamp) override { return {}; }
  uint64_t signature_checks() const override { return 0; }

  config::token_result verify(std::string_view, timestamp) override {
    return std::unexpected{config::token_error{config::token_error::kind::invalid, "forged"}};
  }
};

} // namespace

TEST_CASE("tokens past the queue's limit are refused at once, and the queue recovers") {
  using kind = config::token_error::kind;
  runtime system{0};
  auto queue = std::make_shared<http::token_queue>(system, std::make_shared<refusing_validator>());
  std::map<kind, size_t> verdicts;
  auto ask = [&] {
    queue->verify("token",
                  [&](const config::token_result& result) { ++verdicts[result.error().cause]; });
  };
  for (size_t i = 0; i < http::token_queue::most_waiting + 5; ++i)
    ask();
  CHECK(verdicts[kind::unavailable] == 5);
  system.settle();
  ask();
  system.settle();
  CHECK(verdicts[kind::invalid] == http::token_queue::most_waiting + 1);
}
