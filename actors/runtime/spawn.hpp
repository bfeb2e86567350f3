#pragma once

#include <caf/actor_system.hpp>
#include <caf/send.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <mutex>
#include <utility>

#include "actors/runtime/actor_state.hpp"
#include "actors/runtime/gauges.hpp"
#include "actors/runtime/race_hints.hpp"
#include "config/base/log.hpp"

/// Puts a typed CAF actor and its supervisor behind an `actor` address. This is the one header
/// that brings in CAF, so only the file that starts an actor includes it.
namespace graph_os {

/// Where an actor's turns run.
enum class placement {
  /// On the event loop, where nothing may block.
  loop,
  /// On a thread of its own, for actors that talk to a disk or a database.
  own_thread,
};

namespace detail {

/// Runs `action` once no actor on this thread has work left; at once if this is no actor's turn.
void after_ready_actors(callback<> action);

/// Counts as one in a gauge while it exists.
class counted {
public:
  explicit counted(std::atomic<int64_t>& gauge) : gauge_{&gauge} { ++gauge; }

private:
  struct count_down {
    void operator()(std::atomic<int64_t>* gauge) const { --*gauge; }
  };

  std::unique_ptr<std::atomic<int64_t>, count_down> gauge_;
};

/// CAF 0.17 wants messages that it can copy and serialize. Ours have one receiver in this process.
template <class Message>
struct parcel {
  parcel(Message&& from, actor_tally& tally) : content{std::move(from)}, waiting{tally.waiting} {}
  parcel() : parcel{never()} {}
  parcel(const parcel&) : parcel{never()} {}
  parcel(parcel&&) noexcept = default;

  static parcel never() { std::abort(); }

  Message content;
  counted waiting;
};

} // namespace detail
} // namespace graph_os

template <class Message>
struct caf::allowed_unsafe_message_type<graph_os::detail::parcel<Message>> : std::true_type {};

namespace graph_os {
namespace detail {

template <class State, class Actor = typename State::address>
class supervisor;

/// Owns one actor, and starts it afresh when it throws or is killed.
template <class State, class... Messages>
class supervisor<State, actor<Messages...>> final
    : public actor<Messages...>::mailbox,
      public std::enable_shared_from_this<supervisor<State>> {
public:
  using maker = std::function<std::unique_ptr<State>(actor_context)>;

  supervisor(runtime& system, placement where, maker make)
      : system_{system}, where_{where}, make_{std::move(make)} {}

  void put(std::variant<Messages...>&& content) override {
    if (where_ == placement::loop || system_.threads() != 1)
      return deliver(current(), content);
    // Waking a thread costs more than a message, so it gets what one run of the loop has for it at
    // once. With several loop threads, that could change the order of one sender's messages.
    after_ready_actors(
        [to = current(), content = std::move(content)]() mutable { deliver(to, content); });
  }

  void start(bool restarted) {
    std::shared_ptr<typename actor<Messages...>::mailbox> box = this->shared_from_this();
    actor_context context{system_, nullptr, box, restarted};
    std::unique_lock lock{mutex_};
    auto fresh =
        where_ == placement::own_thread && system_.threads() > 0
            ? system_.system().template spawn<with_race_hints<host>, caf::detached>(context, make_)
            : system_.system().template spawn<with_race_hints<host>>(context, make_);
    current_ = fresh;
    lock.unlock();
    system_.enrol(State::kind, caf::actor_cast<caf::actor>(fresh));
    fresh->attach_functor([weak = this->weak_from_this()](const caf::error& reason) {
      if (auto self = weak.lock(); self && reason != caf::exit_reason::user_shutdown)
        self->restart();
    });
  }

private:
  using handle =
      caf::typed_actor<caf::reacts_to<parcel<callback<>>>, caf::reacts_to<parcel<Messages>>...>;

  /// As a handler's result, it spares CAF the making of an empty response.
  using no_response = caf::delegated<void>;

  static actor_tally& tally() {
    static auto& own = tally_of(State::kind);
    return own;
  }

  static void deliver(const handle& to, std::variant<Messages...>& content) {
    std::visit([&to](auto& one) { caf::anon_send(to, parcel{std::move(one), tally()}); }, content);
  }

  struct mailbox_turns final : turns {
    explicit mailbox_turns(caf::actor_addr of) : owner{std::move(of)} {}
    void post(callback<> action) const override {
      if (auto alive = caf::actor_cast<handle>(owner))
        caf::anon_send(alive, parcel{std::move(action), tally()});
    }
    caf::actor_addr owner;
  };

  class host : public handle::base {
  public:
    host(caf::actor_config& config, actor_context context, maker make)
        : handle::base{config}, context_{std::move(context)}, make_{std::move(make)} {
      this->set_exception_handler([](std::exception_ptr& thrown) -> caf::error {
        try {
          std::rethrow_exception(thrown);
        } catch (const std::exception& cause) {
          log::error("the {} actor failed: {}", State::kind, cause.what());
        }
        return caf::sec::runtime_error;
      });
    }

    typename handle::behavior_type make_behavior() override {
      context_.own_turns = std::make_shared<mailbox_turns>(this->address());
      state_ = std::exchange(make_, nullptr)(context_);
      return {[](parcel<callback<>>& action) {
                action.content();
                return no_response{};
              },
              [this](parcel<Messages>& message) {
                state_->handle(message.content);
                return no_response{};
              }...};
    }

    // With several threads, the last reference may be that of a sender, who may hold a lock that
    // the state's destructor takes. So an actor that ends that way is destroyed elsewhere.
    void on_exit() override {
      if (context_.system.threads() > 1 && this->ctrl()->strong_refs == 0)
        context_.system.run_blocking([ended = std::move(state_)] {});
      state_.reset();
    }

  private:
    actor_context context_;
    maker make_;
    std::unique_ptr<State> state_;
  };

  handle current() {
    std::lock_guard lock{mutex_};
    return current_;
  }

  // An actor that fails again at once waits, so that a lasting fault does not spin.
  void restart() {
    using namespace std::chrono_literals;
    log::warning("the {} actor stopped and is started again", State::kind);
    ++tally().restarts;
    auto now = system_.now();
    failures_ = now - std::exchange(last_failure_, now) < 2s ? failures_ + 1 : 1;
    if (failures_ <= 5)
      return start(true);
    system_.wake_at(now + 1s, [weak = this->weak_from_this()] {
      if (auto self = weak.lock())
        self->start(true);
    });
  }

  runtime& system_;
  placement where_;
  maker make_;
  std::mutex mutex_;
  handle current_;
  instant last_failure_;
  size_t failures_ = 0;
  counted exists_{tally().actors};
};

} // namespace detail

/// Starts an actor whose state is `State{context, arguments...}`. The arguments are kept, to build
/// the state again after a failure; whoever waited for the failed one gets an error.
template <class State, class... Ts>
typename State::address spawn(runtime& system, placement where, Ts... arguments) {
  auto supervisor = std::make_shared<detail::supervisor<State>>(
      system, where, [arguments...](actor_context context) {
        return std::make_unique<State>(std::move(context), arguments...);
      });
  supervisor->start(false);
  return typename State::address{std::move(supervisor)};
}

} // namespace graph_os
