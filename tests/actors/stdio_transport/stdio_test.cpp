#include <catch2/catch.hpp>

#include "tests/support/actors.hpp"
#include "tests/support/files.hpp"
#include "transports/stdio/stdio.hpp"

using namespace graph_os;
using namespace std::chrono_literals;

namespace {

struct fake_client final : stdio::duplex {
  void start(events given) override { listener = std::move(given); }
  void send(std::string message) override { written.push_back(std::move(message)); }
  void flush(answer<void> done) override { done.deliver({}); }

  events listener;
  std::vector<std::string> written;
};

struct stdio_bench {
  // The client and its transport hold each other for as long as a process lasts.
  ~stdio_bench() { client->listener = {}; }

  void type(std::string line) {
    client->listener.arrived({{std::move(line)}});
    system.settle();
  }

  test::scratch_folder folder;
  config::settings settings = config::default_settings(folder.path());
  runtime system{0};
  std::shared_ptr<fake_client> client = std::make_shared<fake_client>();
  test::probe<session_actor> session;
  stdio::transport_actor transport = stdio::start_stdio(
      system, settings, client,
      config::start_identity(settings, std::make_shared<config::secrets>(settings, nullptr),
                             system.wall_time())
          .value(),
      session.address(), [](const auto&) {});
};

} // namespace

TEST_CASE_METHOD(stdio_bench, "a killed stdio actor loses no call in flight and takes the next") {
  type(rpc::request("1", "ping", ""));
  system.kill("stdio");
  system.settle();
  type(rpc::request("2", "ping", ""));
  auto calls = session.take<from_client>();
  REQUIRE(calls.size() == 2);
  calls[1].reply.deliver(client_reply{"second"});
  calls.clear();
  CHECK(client->written.at(0) == "second");
  CHECK_THAT(client->written.at(1), Catch::Contains(R"("id":1,"error":{"code":-32603)"));
}

TEST_CASE_METHOD(stdio_bench,
                 "draining waits for a request in flight, but no longer than its grace") {
  type(rpc::request("1", "ping", ""));
  auto calls = session.take<from_client>();
  test::received<void> drained;
  transport.send(stdio::drain{1s, drained.reply()});
  system.settle();
  CHECK(session.take<end_session>().empty());
  if (GENERATE(true, false))
    calls.at(0).reply.deliver(client_reply{"done"});
  else
    system.advance(1s);
  system.settle();
  CHECK(session.take<end_session>().size() == 1);
  CHECK(drained.arrived());
}
