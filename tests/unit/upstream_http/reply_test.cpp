#include "transports/upstream/http/reply.hpp"

#include <catch2/catch.hpp>

#include "transports/upstream/http/header_lines.hpp"

using namespace graph_os::upstream::http;

namespace {

reply with_error(int status, int code, std::string_view message = "no") {
  return {.status = status,
          .body = fmt::format(R"({{"jsonrpc":"2.0","error":{{"code":{},"message":"{}"}}}})", code,
                              message)};
}

} // namespace

TEST_CASE("a content type is read whatever its case and parameters") {
  CHECK(content_of("application/json;charset=UTF-8") == content::json);
  CHECK(content_of("Text/Event-Stream ; charset=utf-8") == content::events);
  CHECK(content_of("text/html") == content::other);
}

TEST_CASE("a call did not run only if it never left or was refused at the door") {
  CHECK_FALSE(reply{.sent = false}.explain(1).may_have_run);
  for (int status : {400, 401, 403, 404, 413, 429})
    CHECK_FALSE(reply{.status = status, .sent = true}.explain(1).may_have_run);
  for (int status : {0, 200, 202, 303, 408, 499, 500, 502, 503, 504})
    CHECK(reply{.status = status, .sent = true}.explain(1).may_have_run);
}

TEST_CASE("a cause repeats nothing that the child wrote but a number of seconds") {
  CHECK_THAT((reply{.status = 429, .retry_after = "12"}.explain(1).cause), Catch::Contains("12 s"));
  reply page{.status = 429, .body = "from the child", .retry_after = "from the child"};
  CHECK_THAT(page.explain(1).cause, !Catch::Contains("from the child"));
}

TEST_CASE("a lost session is told from a child's own error") {
  CHECK(reply{.status = 404}.lost_session());
  CHECK(with_error(400, -32000, "Bad Request: No valid session ID provided").lost_session());
  CHECK_FALSE(with_error(400, -32602, "not a valid session id").lost_session());
  CHECK_FALSE(with_error(500, -32000, "no valid session id").lost_session());
}

TEST_CASE("only the errors of 2026-07-28 rule out the older transport") {
  CHECK(with_error(400, -32022).is_modern_error());
  CHECK(with_error(404, -32601).is_modern_error());
  CHECK_FALSE(with_error(405, -32000).is_modern_error());
  CHECK_FALSE(reply{.status = 404, .body = "<html>"}.is_modern_error());
}

TEST_CASE("a response is told from a request and from another's response") {
  CHECK(responds_to(R"({"result":{},"id":4})", 4));
  CHECK_FALSE(responds_to(R"({"result":{},"id":5})", 4));
  const auto large = R"("result":{"text":")" + std::string(300'000, 'x') + R"("})";
  CHECK(responds_to(R"({"id":4,)" + large + "}", 4));
  CHECK(responds_to("{" + large + R"(,"id":4})", 4));
  CHECK_FALSE(responds_to(R"({"id":5,)" + large + "}", 4));
  CHECK_FALSE(responds_to(R"({"id":4,"method":"ping","params":{"result":1}})", 4));
}

TEST_CASE("no header can add a line or replace one of the transport's") {
  CHECK_FALSE(header_line("X-Key", "a\r\nHost: other"));
  CHECK_FALSE(header_line("X-Key", std::string_view{"a\0b", 3}));
  CHECK_FALSE(header_line("X-Key: a\nOther", "b"));
  CHECK(header_line("X-Empty", "") == "X-Empty;");
  CHECK(configured_lines({{"content-LENGTH", "0"}, {"X-Key", "k"}}) ==
        std::vector<std::string>{"X-Key: k"});
}
