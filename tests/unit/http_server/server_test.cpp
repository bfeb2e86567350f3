#include "transports/http/server/server.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <catch2/catch.hpp>
#include <utility>

#include "config/base/files.hpp"
#include "tests/support/actors.hpp"

using namespace graph_os;
using namespace graph_os::http;
using namespace std::chrono_literals;
using Catch::Contains;
using Catch::StartsWith;

namespace {

struct recorder final : request_handler {
  void handle(const exchange_ptr& request) override { requests.push_back(request); }
  std::string principal_of(std::string_view authorization) const override {
    return authorization.starts_with("known") ? std::string{authorization} : "";
  }
  std::vector<exchange_ptr> requests;
};

/// A server on a runtime whose time stands still. Over loopback, what is sent has arrived.
struct rig {
  explicit rig(server_limits limits = {})
      : listener{start_server(system, {.host = "127.0.0.1", .limits = limits}, seen).value()} {}

  ~rig() {
    listener.reset();
    system.settle();
  }

  exchange& request(size_t index) { return *seen->requests.at(index); }

  runtime system{0};
  std::shared_ptr<recorder> seen = std::make_shared<recorder>();
  std::unique_ptr<server> listener;
};

descriptor connection_to(const rig& to) {
  descriptor opened{socket(AF_INET, SOCK_STREAM, 0)};
  sockaddr_in address{AF_INET, htons(to.listener->port()), {htonl(INADDR_LOOPBACK)}};
  REQUIRE(connect(opened.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
  return opened;
}

class client {
public:
  explicit client(rig& to, std::string_view first = "")
      : system_{to.system}, socket_{connection_to(to)} {
    send(first);
  }

  void send(std::string_view text) {
    for (system_.settle(); !text.empty(); system_.settle())
      text.remove_prefix(static_cast<size_t>(std::max<ssize_t>(
          0, ::send(socket_.get(), text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL))));
  }

  /// What has come since the last call, and "<closed>" if that was all.
  std::string read() {
    std::string text;
    for (std::string piece(1 << 16, '\0');;) {
      system_.settle();
      auto count = recv(socket_.get(), piece.data(), piece.size(), MSG_DONTWAIT);
      if (count <= 0)
        return count < 0 && errno == EAGAIN ? text : text + "<closed>";
      text.append(piece, 0, static_cast<size_t>(count));
    }
  }

  void leave() {
    socket_ = descriptor{};
    system_.settle();
  }

private:
  runtime& system_;
  descriptor socket_;
};

constexpr std::string_view get = "GET /a?x=1%202 HTTP/1.1\r\nHost: h\r\n\r\n";

std::string post(size_t bytes, std::string_view more_headers = "") {
  return fmt::format("POST / HTTP/1.1\r\nContent-Length: {}\r\n{}\r\n", bytes, more_headers);
}

} // namespace

TEST_CASE("pipelined requests are answered in their order") {
  rig on;
  client one{on, post(2, "X: 1\r\nx: 2 \r\n") + "hi" + std::string{get} + std::string{get}};
  CHECK(on.request(0).take_body() == "hi");
  CHECK(on.request(0).header("X") == "1, 2");
  CHECK(on.request(1).parameter("x") == "1 2");
  on.request(1).respond(200, "second");
  CHECK(one.read().empty());
  on.request(0).respond(200, "first");
  CHECK_THAT(one.read(), Catch::Matches("[^]*first[^]*second"));
  CHECK(on.request(2).path() == "/a");
}

TEST_CASE("headers are the same wherever a request is cut") {
  const auto text =
      post(2, "Empty:\r\nMcp-Param-A: 1\r\nX:  a b \r\nmcp-param-b:2\r\nx: c\r\n") + "hi";
  const std::vector<std::pair<std::string, std::string>> params{{"Mcp-Param-A", "1"},
                                                                {"mcp-param-b", "2"}};
  rig on;
  for (size_t cut = 0; cut < text.size(); ++cut) {
    client one{on, text.substr(0, cut)};
    one.send(text.substr(cut));
    CHECK(on.request(cut).header("empty").empty());
    CHECK(on.request(cut).header("x") == "a b, c");
    CHECK(on.request(cut).header("x").data() == on.request(cut).header("X").data());
    CHECK(on.request(cut).headers("Mcp-Param-") == params);
    CHECK(on.request(cut).take_body() == "hi");
  }
}

TEST_CASE("a trailer is no header") {
  rig on;
  client one{on,
             "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n"
             "Authorization: known\r\n\r\n"};
  CHECK(on.request(0).take_body() == "hi");
  CHECK(on.request(0).header("Authorization").empty());
}

TEST_CASE("a request may have 128 headers and no more") {
  rig on;
  std::string others;
  for (int i = 0; i < 127; ++i)
    others += "X: 1\r\n";
  CHECK(client(on, post(0, others)).read().empty());
  CHECK_THAT(client(on, post(0, others + "X: 1\r\n")).read(), StartsWith("HTTP/1.1 400"));
  CHECK(on.seen->requests.size() == 1);
}

TEST_CASE("a request that is dropped unanswered gets a 500") {
  rig on;
  client one{on, get};
  on.seen->requests.clear();
  CHECK_THAT(one.read(), StartsWith("HTTP/1.1 500"));
}

TEST_CASE("what is not HTTP gets a 400, and too many headers a 431") {
  rig on;
  CHECK_THAT(client(on, "hello\r\n\r\n").read(), StartsWith("HTTP/1.1 400"));
  CHECK_THAT(client(on, post(1, "Transfer-Encoding: chunked\r\n")).read(),
             StartsWith("HTTP/1.1 400"));
  CHECK_THAT(client(on, post(0, "X: " + std::string(60'000, 'x') + "\r\n")).read(),
             StartsWith("HTTP/1.1 431"));
  CHECK(on.seen->requests.empty());
}

TEST_CASE("a request for an upgrade is served like any other") {
  rig on;
  client one{on, post(2, "Connection: Upgrade\r\nUpgrade: h2c\r\n") + "hi"};
  CHECK(on.request(0).take_body() == "hi");
}

TEST_CASE("a client that expects 100 Continue gets it only for a body that will be read") {
  rig on{{.body_bytes = 100}};
  CHECK(client(on, post(100, "Expect: 100-continue\r\n")).read() ==
        "HTTP/1.1 100 Continue\r\n\r\n");
  CHECK(client(on, post(101, "Expect: 100-continue\r\n")).read().empty());
  CHECK(on.request(0).fault() == body_fault::too_large);
}

TEST_CASE("a body that is refused is never read as a request, and the refusal arrives") {
  rig on{{.body_bytes = 10}};
  client one{on, post(get.size() + 1'000'000) + std::string{get}};
  REQUIRE(on.seen->requests.size() == 1);
  on.request(0).respond(413, "no");
  one.send(std::string(1'000'000, 'x'));
  CHECK_THAT(one.read(), StartsWith("HTTP/1.1 413") && Catch::EndsWith("no<closed>"));
  CHECK(on.seen->requests.size() == 1);
}

TEST_CASE("a chunked body is whole up to the limit and cut off past it") {
  rig on{{.body_bytes = 50'000}};
  auto chunked = [](size_t thousands) {
    std::string text =
        "POST / HTTP/1.1\r\nAuthorization: known\r\nTransfer-Encoding: chunked\r\n\r\n";
    while (thousands-- > 0)
      text += "3e8\r\n" + std::string(1000, 'x') + "\r\n";
    return text + "0\r\n\r\n";
  };
  client fits{on, chunked(50)}, too_large{on, chunked(51)};
  CHECK(on.request(0).take_body() == std::string(50'000, 'x'));
  CHECK(on.request(1).fault() == body_fault::too_large);
}

TEST_CASE("uploads of unknown clients share a small allowance and leave the known theirs") {
  rig on{{.body_bytes = 100'000}};
  auto unknown = post(100'000, "Authorization: other\r\n");
  client first{on, unknown}, second{on, unknown}, third{on, unknown}, tokenless{on, post(100'000)};
  REQUIRE(on.seen->requests.size() == 2);
  CHECK(on.request(0).fault() == body_fault::no_room);
  CHECK(on.request(1).fault() == body_fault::no_room);
  client known{on, post(100'000, "Authorization: known\r\n") + std::string(100'000, 'x')};
  CHECK(on.request(2).fault() == body_fault::none);
  first.leave();
  client next{on, unknown + std::string(100'000, 'x')};
  CHECK(on.request(3).fault() == body_fault::none);
}

TEST_CASE("a request that trickles gets a 408, and a steady upload its time") {
  rig on;
  client silent{on}, trickling{on, "GET / HTTP/1.1\r\nX: "};
  client steady{on, post(400'000, "Authorization: known\r\n")};
  for (int second = 0; second < 20; ++second) {
    if (second < 9)
      trickling.send("x");
    steady.send(std::string(20'000, 'x'));
    on.system.advance(1s);
  }
  CHECK(silent.read() == "<closed>");
  CHECK_THAT(trickling.read(), StartsWith("HTTP/1.1 408"));
  CHECK(on.request(0).take_body().size() == 400'000);
}

TEST_CASE("a slow call keeps its connection, which closes once it has been idle") {
  rig on;
  client one{on, get};
  on.system.advance(1h);
  on.request(0).respond(200, "late");
  CHECK_THAT(one.read(), Catch::EndsWith("late"));
  on.system.advance(119s);
  CHECK(one.read().empty());
  on.system.advance(3s);
  CHECK(one.read() == "<closed>");
}

TEST_CASE("the oldest stranger makes way, and a valid caller never does") {
  rig on{{.connections = 3, .strangers = 2}};
  client member{on, get};
  CHECK(on.request(0).vouch("ann"));
  client oldest{on}, second{on, get}, third{on, get};
  CHECK(oldest.read() == "<closed>");
  CHECK(on.request(1).vouch("bob"));
  client fourth{on};
  CHECK(third.read() == "<closed>");
  CHECK(member.read().empty());
  CHECK(second.read().empty());
}

TEST_CASE("a crowd that waits to be accepted gets in within a few turns of a busy loop") {
  rig on;
  std::vector<descriptor> crowd;
  while (crowd.size() < 100)
    REQUIRE(write_all(crowd.emplace_back(connection_to(on)).get(), get));
  size_t turns = 0;
  std::function<void()> other_work = [&] {
    if (on.seen->requests.size() < crowd.size() && ++turns < 1000)
      asio::post(on.system.loop(), other_work);
  };
  other_work();
  on.system.settle();
  CHECK(turns < 20);
}

TEST_CASE("a connection is turned away when every seat is a valid caller's") {
  rig on{{.connections = 1}};
  client member{on, get};
  CHECK(on.request(0).vouch("ann"));
  CHECK_THAT(client(on).read(), StartsWith("HTTP/1.1 503"));
}

TEST_CASE("a principal gets half the connections, and one more when one has closed") {
  rig on{{.connections = 4}};
  client first{on, get}, second{on, get}, third{on, get};
  CHECK(on.request(0).vouch("ann"));
  CHECK(on.request(1).vouch("ann"));
  CHECK_FALSE(on.request(2).vouch("ann"));
  on.request(2).respond(429, "no");
  CHECK_THAT(third.read(), Catch::EndsWith("no<closed>"));
  first.leave();
  client again{on, get}, other{on, get};
  CHECK(on.request(3).vouch("ann"));
  CHECK(on.request(4).vouch("bob"));
}

TEST_CASE("a connection counts for the principal who used it last") {
  rig on{{.connections = 3}};
  client proxy{on, std::string{get} + std::string{get}}, direct{on, get};
  CHECK(on.request(0).vouch("ann"));
  CHECK_FALSE(on.request(2).vouch("ann"));
  CHECK(on.request(1).vouch("bob"));
  CHECK(on.request(2).vouch("ann"));
}

TEST_CASE("one principal's uploads leave room for another's") {
  rig on;
  auto upload = [](std::string_view who) {
    return post(16 << 20, fmt::format("Authorization: {}\r\nExpect: 100-continue\r\n", who));
  };
  std::vector<client> held;
  for (int i = 0; i < 4; ++i)
    CHECK_THAT(held.emplace_back(on, upload("known ann")).read(), StartsWith("HTTP/1.1 100"));
  client fifth{on, upload("known ann")};
  CHECK(on.request(0).fault() == body_fault::no_room);
  CHECK_THAT(client(on, upload("known bob")).read(), StartsWith("HTTP/1.1 100"));
}

TEST_CASE("a principal's requests that arrive in part are refused past its share") {
  rig on{{.arriving_bytes = 100'000}};
  auto start = "GET / HTTP/1.1\r\nX: " + std::string(20'000, 'x');
  std::vector<client> slow;
  for (const auto* who : {"ann", "ann", "ann", "bob"}) {
    auto& one = slow.emplace_back(on, get);
    CHECK(on.seen->requests.back()->vouch(who));
    on.seen->requests.back()->respond(200);
    one.read();
    one.send(start);
  }
  CHECK(slow[1].read().empty());
  CHECK_THAT(slow[2].read(), StartsWith("HTTP/1.1 429"));
  CHECK(slow[3].read().empty());
}

TEST_CASE("a principal's requests in progress are refused past its share, until one has ended") {
  rig on{{.in_progress_bytes = 100'000}};
  auto call = post(0, "X: " + std::string(20'000, 'x') + "\r\n");
  client first{on, call}, second{on, call}, third{on, call}, other{on, call};
  CHECK(on.request(0).vouch("ann"));
  CHECK(on.request(1).vouch("ann"));
  CHECK_FALSE(on.request(2).vouch("ann"));
  CHECK(on.request(3).vouch("bob"));
  for (size_t ended : {0, 3})
    std::exchange(on.seen->requests[ended], nullptr)->respond(200);
  on.system.settle();
  CHECK(on.request(2).vouch("ann"));
}

TEST_CASE("headers wait for the first keep-alive, and the response then ends the stream") {
  rig on;
  client one{on, get};
  on.request(0).keep_alive();
  on.system.advance(14s);
  CHECK(one.read().empty());
  on.system.advance(3s);
  CHECK_THAT(one.read(), Contains("X-Accel-Buffering: no") && Contains("\r\n:\n\n"));
  on.request(0).respond(404, "{}");
  CHECK_THAT(one.read(), Catch::EndsWith("event: message\ndata: {}\n\n\r\n0\r\n\r\n"));
}

TEST_CASE("whoever serves a stream hears when its client leaves, lags or outstays its token") {
  rig on{{.stream_backlog_bytes = 100'000}};
  client leaving{on, get}, lagging{on, get}, expiring{on, get};
  std::array<bool, 3> lost{};
  for (size_t i = 0; i < lost.size(); ++i)
    on.request(i).on_lost([&lost, i] { lost.at(i) = true; });
  on.request(2).stand_until(on.system.now() + 5s);
  leaving.leave();
  CHECK(lost == std::array{true, false, false});
  for (int sent = 0; sent < 2000 && !lost[1]; ++sent, on.system.settle())
    on.request(1).send_event(std::string(50'000, 'x'));
  CHECK(lost == std::array{true, true, false});
  on.system.advance(7s);
  CHECK(lost[2]);
  CHECK_THAT(expiring.read(), Catch::EndsWith("0\r\n\r\n"));
}

TEST_CASE("a client that never reads its response is dropped") {
  rig on;
  client one{on, get};
  on.request(0).respond(200, std::string(30 << 20, 'x'));
  std::weak_ptr held = std::exchange(on.seen->requests, {}).front();
  on.system.advance(29s);
  CHECK_FALSE(held.expired());
  on.system.advance(3s);
  CHECK(held.expired());
}

TEST_CASE("draining closes idle connections and waits for requests, but not for standing streams") {
  rig on;
  client idle{on}, busy{on, get}, standing{on, get};
  on.request(1).stand_until(instant::max());
  test::received<void> drained;
  on.listener->drain(20s, drained.reply());
  CHECK(idle.read() == "<closed>");
  CHECK_FALSE(drained.arrived());
  std::exchange(on.seen->requests[0], nullptr)->respond(200, "done");
  CHECK_THAT(busy.read(), Catch::EndsWith("done<closed>"));
  CHECK(drained.arrived());
}
