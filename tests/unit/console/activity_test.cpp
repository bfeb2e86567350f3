#include "transports/http/console/activity.hpp"

#include <catch2/catch.hpp>

#include "config/base/json.hpp"
#include "transports/http/console/console.hpp"

using namespace graph_os;
using namespace std::chrono_literals;

namespace {

const timestamp start{500'000h};

std::string record_at(duration offset, json fields) {
  fields["time"] = to_rfc3339(start + offset);
  return dump(fields);
}

} // namespace

TEST_CASE("each call counts once, and a refusal has no latency") {
  console::activity seen;
  for (int took = 1; took <= 20; ++took)
    seen.add(record_at(90s, {{"server", "a"}, {"outcome", "ok"}, {"duration_ms", took}}));
  seen.add(record_at(90s, {{"server", "a"}, {"outcome", "started"}}));
  seen.add(record_at(90s, {{"server", "a"}, {"event", "approval"}}));
  seen.add(record_at(90s, {{"server", "a"}, {"outcome", "busy"}, {"duration_ms", 0.1}}));
  seen.add(record_at(48min, {{"outcome", "rate_limited"}, {"count", 7}}));
  auto chart = json::parse(seen.to_json(start, start + 48min));
  CHECK(chart["servers"]["a"]["buckets"] == json::parse("[[1, 21, 1, 10, 19]]"));
  CHECK(chart["all"]["buckets"][1] == json::parse("[47, 7, 7, null, null]"));
  CHECK(chart["all"]["calls"] == 28);
}

TEST_CASE("refusals link to the console only under a name that reaches it") {
  auto settings = config::default_settings("/nonexistent");
  CHECK(console::service_url(settings, 81) == "http://127.0.0.1:81/console");
  settings.mcp_host = "0.0.0.0";
  CHECK(console::service_url(settings, 81).empty());
  settings.mcp_public_base_url = "https://gateway.example/tools/";
  CHECK(console::service_url(settings, 81) == "https://gateway.example/tools/console");
}
