#include <catch2/catch.hpp>

#include "actors/runtime/spawn.hpp"
#include "tests/support/actors.hpp"

using namespace graph_os;
using namespace std::chrono_literals;

namespace {

struct count_after {
  duration delay;
  answer<int> reply;
};

struct break_down {};

using counter_actor = actor<count_after, break_down>;

class counter : public actor_state<counter_actor> {
public:
  static constexpr std::string_view kind = "counter";

  counter(actor_context context, int first) : actor_state{std::move(context)}, next_{first} {}

  void handle(count_after& ask) {
    waiting_ = after(ask.delay, [this, reply = std::move(ask.reply)] mutable {
      off_loop<int>(
          [value = next_++] { return expected<int>{value}; },
          [reply = std::move(reply)](expected<int> value) mutable { reply.deliver(value); });
    });
  }

  void handle(break_down&) { throw std::runtime_error{"broken"}; }

private:
  int next_;
  timer waiting_;
};

/// Says on which thread its state is destroyed.
class mortal : public actor_state<actor<count_after>> {
public:
  static constexpr std::string_view kind = "mortal";
  using last_words = std::shared_ptr<std::promise<std::thread::id>>;

  mortal(actor_context context, last_words words)
      : actor_state{std::move(context)}, words_{std::move(words)} {}
  ~mortal() { words_->set_value(std::this_thread::get_id()); }

  void handle(count_after& ask) { ask.reply.deliver(0); }

private:
  last_words words_;
};

mailbox_gauge gauge_of(std::string_view kind) {
  auto all = mailbox_gauges();
  return *std::ranges::find(all, kind, &mailbox_gauge::kind);
}

} // namespace

TEST_CASE("a timer fires at its deadline and not before") {
  runtime system{0};
  auto actor = spawn<counter>(system, placement::loop, 7);
  test::received<int> count;
  actor.send(count_after{10s, count.reply()});
  system.advance(9s);
  CHECK_FALSE(count.arrived());
  system.advance(1s);
  CHECK(count.get().value() == 7);
}

TEST_CASE("an actor that dies leaves its waiter an error and serves again at the same address") {
  runtime system{0};
  auto actor = spawn<counter>(system, placement::loop, 7);
  test::received<int> lost, served;
  actor.send(count_after{10s, lost.reply()});
  system.settle();
  if (GENERATE(true, false))
    CHECK(system.kill("counter") == 1);
  else
    actor.send(break_down{});
  system.settle();
  CHECK_FALSE(lost.get());
  actor.send(count_after{1s, served.reply()});
  system.advance(1s);
  CHECK(served.get().value() == 7);
}

TEST_CASE("an actor ends when its last address is gone") {
  runtime system{0};
  spawn<counter>(system, placement::loop, 0);
  system.settle();
  CHECK(system.kill("counter") == 0);
}

TEST_CASE("actors answer from the loop's threads and from their own") {
  runtime system{2};
  auto where = GENERATE(placement::loop, placement::own_thread);
  auto actor = spawn<counter>(system, where, 0);
  for (int i = 0; i < 100; ++i)
    CHECK(wait_for<int>([&](auto reply) { actor.send(count_after{0s, std::move(reply)}); }) == i);
  spawn<counter>(system, where, 0);
}

TEST_CASE("with several threads, an actor's state is not destroyed by whoever lets go of it last") {
  runtime system{2};
  for (int i = 0; i < 50; ++i) {
    auto words = std::make_shared<std::promise<std::thread::id>>();
    {
      auto actor = spawn<mortal>(system, placement::loop, words);
      CHECK(wait_for<int>([&](auto reply) { actor.send(count_after{0s, std::move(reply)}); }) == 0);
    }
    CHECK(words->get_future().get() != std::this_thread::get_id());
  }
}

TEST_CASE("gauges count the actors of a kind, their waiting messages and their restarts") {
  runtime system{0};
  auto actor = spawn<counter>(system, placement::loop, 0);
  auto before = gauge_of("counter");
  CHECK(before.actors == 1);
  actor.send(break_down{});
  actor.send(count_after{1s});
  CHECK(gauge_of("counter").waiting == before.waiting + 2);
  system.settle();
  CHECK(gauge_of("counter").waiting == before.waiting);
  CHECK(gauge_of("counter").restarts == before.restarts + 1);
  actor = {};
  system.settle();
  CHECK(gauge_of("counter").actors == 0);
}
