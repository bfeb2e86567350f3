#include "transports/upstream/http/sse.hpp"

#include <catch2/catch.hpp>
#include <random>

using graph_os::upstream::http::sse_parser;
using namespace std::literals;

namespace {

using event_list = std::vector<std::pair<std::string, std::string>>;

event_list events_of(std::string_view stream, sse_parser& parser) {
  event_list events;
  for (auto& event : parser.feed(stream))
    events.emplace_back(event.type, event.data.text);
  return events;
}

event_list events_of(std::string_view stream) {
  sse_parser parser{1 << 20};
  return events_of(stream, parser);
}

} // namespace

TEST_CASE("a line may end in LF, CR or CRLF") {
  auto stream = GENERATE("event: a\ndata: 1\n\n", "event: a\rdata: 1\r\r",
                         "event: a\r\ndata: 1\r\n\r\n", "event: a\rdata: 1\n\r\n");
  CHECK(events_of(stream) == event_list{{"a", "1"}});
}

TEST_CASE("comments, unknown fields, blank data and an unfinished event are no events") {
  CHECK(events_of(": ping\n\n:\n\nother: x\n\nid: 1\ndata:\n\nevent: a\n\ndata: cut\n").empty());
  CHECK(events_of("event: a\n\ndata: 1\n:comment\ndata:  2\n\n") ==
        event_list{{"message", "1\r 2"}});
}

TEST_CASE("a byte order mark is dropped at the start of the stream, and only there") {
  CHECK(events_of("\xEF\xBB\xBF"
                  "data: 1\n\n\xEF\xBB\xBF"
                  "data: 2\n\n") == event_list{{"message", "1"}});
}

TEST_CASE("the position is that of the last whole event") {
  sse_parser parser{100};
  parser.feed("id: 7\nretry: 250\ndata:\n\nid: 8\nretry: 1s\nretry: -4\ndata: cut");
  CHECK(parser.position().last_event_id == "7");
  CHECK(parser.position().retry == 250ms);
  parser.feed("\nid: a\0b\nid: "s + std::string(5000, 'x') + "\n\n");
  CHECK(parser.position().last_event_id == "8");
}

TEST_CASE("an event past the limit keeps only its id, and the next one is whole") {
  sse_parser parser{2000};
  parser.feed(R"(data: {"result":")" + std::string(1900, 'x'));
  CHECK_FALSE(parser.overflowing());
  parser.feed(std::string(100'000, 'x'));
  CHECK(parser.overflowing());
  auto events = parser.feed("\",\"id\":12}\n\ndata: next\n\n");
  REQUIRE(events.size() == 2);
  CHECK(events[0].data.too_long());
  CHECK(events[0].data.text.size() <= 2000);
  CHECK(events[0].data.id() == "12");
  CHECK(events[1].data.text == "next");
}

TEST_CASE("any events come back, whatever the line ends and wherever the stream is cut") {
  std::mt19937 random{7};
  auto pick = [&](std::initializer_list<std::string_view> options) {
    return std::string{options.begin()[random() % options.size()]};
  };
  for (int round = 0; round < 500; ++round) {
    auto end = pick({"\n", "\r", "\r\n"});
    auto stream = pick({"", "\xEF\xBB\xBF"});
    event_list sent(random() % 5);
    for (auto& [type, data] : sent) {
      type = pick({"message", "endpoint"});
      stream.append(pick({"event:", "event: "})).append(type).append(end);
      for (auto lines = 1 + random() % 3; lines > 0; --lines) {
        auto line = pick({"{}", "data: x", ":y", "a  b", "\xC3\xA9"});
        data.append(data.empty() ? "" : "\r").append(line);
        stream.append(pick({"data:", "data: "})).append(line).append(end);
        stream.append(pick({":", ": data: no", "id: 1", "datum"})).append(end);
      }
      stream += end;
    }
    sse_parser parser{1000};
    event_list read;
    for (std::string_view rest = stream; !rest.empty();) {
      auto piece = rest.substr(0, 1 + random() % 9);
      rest.remove_prefix(piece.size());
      std::ranges::move(events_of(piece, parser), std::back_inserter(read));
    }
    REQUIRE(read == sent);
  }
}

TEST_CASE("noise reads the same whole as byte by byte") {
  std::mt19937 random{11};
  std::array pieces{"data"sv,  ":"sv, " "sv,  "\r"sv,           "\n"sv,     "id"sv,
                    "event"sv, "x"sv, "\0"sv, "\xEF\xBB\xBF"sv, "\ndata:"sv};
  size_t seen = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string stream;
    while (stream.size() < 150)
      stream += pieces.at(random() % pieces.size());
    sse_parser parser{1 << 20};
    event_list read;
    for (char byte : stream)
      std::ranges::move(events_of({&byte, 1}, parser), std::back_inserter(read));
    REQUIRE(read == events_of(stream));
    seen += read.size();
  }
  CHECK(seen > 1000);
}
