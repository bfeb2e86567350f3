#include <catch2/catch.hpp>
#include <random>

#include "actors/session/dialect.hpp"
#include "actors/session/form.hpp"
#include "actors/session/keeping.hpp"
#include "actors/session/rate_limiter.hpp"
#include "actors/session/resource_uris.hpp"
#include "actors/session/seal.hpp"
#include "actors/session/traceparent.hpp"

using namespace graph_os;
using namespace graph_os::serving;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

std::string reply_text(std::string_view method, mcp::revision revision,
                       const mcp::outcome& ending) {
  auto request = rpc::parse(rpc::request("1", method, "{}"), wire::duplicate_keys::refuse);
  return to_reply(request.value(), revision, ending).text;
}

mcp::result result_of(std::string text) {
  return {wire::payload{std::move(text)}};
}

} // namespace

TEST_CASE("however calls are spaced, no more pass than the rate and one second's burst") {
  std::mt19937 random{4};
  rate_limiter limiter{100};
  instant start{1h}, now = start;
  int admitted = 0;
  for (int i = 0; i < 20'000; ++i) {
    now += std::chrono::microseconds{random() % 4000};
    admitted += limiter.admit("a", now) ? 1 : 0;
  }
  auto earned = static_cast<int>((now - start) / 10ms);
  CHECK(admitted <= earned + 100);
  CHECK(admitted >= earned);
  CHECK(limiter.admit("b", now));
}

TEST_CASE("a seal opens only unchanged, with its binding, in the process that made it") {
  seal ours, theirs;
  auto sealed = ours.wrap("3-17", "alice");
  CHECK(ours.unwrap(sealed, "alice") == "3-17");
  CHECK(ticket::holder(sealed) == 3);
  CHECK_FALSE(ours.unwrap(sealed, "bob"));
  CHECK_FALSE(theirs.unwrap(sealed, "alice"));
  for (size_t i = 0; i < sealed.size(); ++i) {
    auto altered = sealed;
    altered[i] ^= 1;
    CHECK_FALSE(ours.unwrap(altered, "alice"));
  }
}

TEST_CASE("a replica can tell who sealed something, but opens only its own") {
  seal ours{"a shared key"}, theirs{"a shared key"}, stranger{"another key"};
  auto sealed = ours.wrap("3-17", "alice");
  CHECK(theirs.maker(sealed, "alice") == ours.process());
  CHECK_FALSE(theirs.unwrap(sealed, "alice"));
  CHECK_FALSE(theirs.maker(sealed, "bob"));
  CHECK_FALSE(stranger.maker(sealed, "alice"));
  sealed.replace(2, ours.process().size(), theirs.process());
  CHECK_FALSE(theirs.maker(sealed, "alice"));
}

TEST_CASE("a session's record comes back whole, and one of another version not at all") {
  session_record record{{mcp::revision::v2025_03_26, wire::payload{R"({"roots":{}})"}, "error"},
                        {{"a__kept", false}, {"a__once", true}},
                        {"note://\"quoted\"\n", std::string(2 << 20, 'x')}};
  auto read = session_record::read(record.text()).value();
  CHECK(read.client.revision == record.client.revision);
  CHECK(read.client.capabilities.text() == record.client.capabilities.text());
  CHECK(read.client.log_level == "error");
  CHECK(read.mounted == record.mounted);
  CHECK(read.subscriptions == std::vector{record.subscriptions[0]});
  CHECK_FALSE(session_record::read(wire::with_member(wire::object{record.text()}, "version", "2")));
  CHECK_FALSE(session_record::read("{"));
}

TEST_CASE("only accept with confirm true is consent") {
  CHECK(read_form_answer(R"({"action":"accept","content":{"confirm":true}})") ==
        form_answer::accepted);
  CHECK_FALSE(accepted(read_form_answer(
      GENERATE(R"({"action":"accept"})", R"({"action":"accept","content":{"confirm":"true"}})",
               R"({"action":"accept","content":{"confirm":false,"remember":true}})",
               R"({"action":"cancel","content":{"confirm":true}})", "null"))));
}

TEST_CASE("a result keeps its spelling and gains only what the revision requires") {
  auto result = result_of(R"({"z":1.50,"content":[]})");
  CHECK_THAT(reply_text("tools/call", mcp::newest_legacy, result),
             Contains(R"("result":{"z":1.50,"content":[]})"));
  CHECK_THAT(reply_text("tools/call", mcp::modern, result),
             Contains(R"({"z":1.50,"content":[],"resultType":"complete"})"));
  CHECK_THAT(reply_text("resources/read", mcp::modern, result_of(R"({"cacheScope":"public"})")),
             Contains(R"("cacheScope":"private")") && !Contains("public"));
  CHECK_THAT(
      reply_text("tools/call", mcp::newest_legacy, result_of(R"({"structuredContent":[1]})")),
      Contains(R"("structuredContent":{"result":[1]})"));
}

TEST_CASE("a missing resource has the code of the client's era") {
  CHECK_THAT(
      reply_text("resources/read", mcp::modern, rpc::make_failure(rpc::resource_not_found, "")),
      Contains("-32602"));
  CHECK_THAT(
      reply_text("resources/read", mcp::newest_legacy, rpc::make_failure(rpc::invalid_params, "")),
      Contains("-32002"));
}

TEST_CASE("links and embedded resources get their server's prefix, and nothing else does") {
  auto result = result_of(
      R"({"content":[{"type":"resource_link","uri":"a:1"},{"type":"resource","resource":{"uri":"a:2"}}],)"
      R"("structuredContent":{"uri":"a:3"}})");
  CHECK_THAT(
      std::string{with_prefixed_uris(result, "graph-os://s/").object.text()},
      Contains("\"graph-os://s/a:1\"") && Contains("\"graph-os://s/a:2\"") && Contains("\"a:3\""));
}

TEST_CASE("a traceparent is read as W3C Trace Context has it, and anything else is ignored") {
  const std::string ids = "-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-";
  for (const auto& text : {"00" + ids + "01", "00" + ids + "00"})
    CHECK(traceparent::parse(text).value().to_string() == text);
  CHECK(traceparent::parse("cc" + ids + "0b-more").value().to_string() == "00" + ids + "01");
  CHECK_FALSE(traceparent::parse("00" + ids + "02").value().sampled);
  for (const auto& text :
       {"ff" + ids + "01", "00" + ids + "01-more", "cc" + ids + "01x", "00" + ids + "0A",
        "00" + ids, std::string{}, "00-" + std::string(32, '0') + "-b7ad6b7169203331-01",
        "00" + ids.substr(0, 34) + std::string(16, '0') + "-01"})
    CHECK_FALSE(traceparent::parse(text));
}
