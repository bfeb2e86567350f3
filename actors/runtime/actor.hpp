#pragma once

#include <atomic>
#include <memory>
#include <variant>
#include <vector>

#include "actors/runtime/answer.hpp"

namespace graph_os {

/// The address of a typed actor that takes `Messages`. It stays valid when the actor is restarted,
/// and the actor lives as long as an address of it, or an answer that it waits for, exists.
///
/// spawn.hpp puts a `caf::typed_actor` with the same signatures behind it. Senders need no CAF
/// header, which spares every file seconds of compile time.
template <class... Messages>
class actor {
public:
  using message = std::variant<Messages...>;

  struct mailbox {
    virtual ~mailbox() = default;
    virtual void put(message&& content) = 0;
  };

  actor() = default;
  explicit actor(std::shared_ptr<mailbox> box) : box_{std::move(box)} {}

  /// From any thread. Messages from one sender arrive in order.
  void send(message content) const {
    if (box_)
      box_->put(std::move(content));
  }

  explicit operator bool() const { return box_ != nullptr; }
  bool operator==(const actor&) const = default;

private:
  std::shared_ptr<mailbox> box_;
};

/// One address for several equal actors, which take the messages in turn.
template <class Actor, class F>
Actor pool_of(size_t size, F make_member) {
  struct rotation final : Actor::mailbox {
    void put(typename Actor::message&& content) override {
      members[next++ % members.size()].send(std::move(content));
    }
    std::vector<Actor> members;
    std::atomic<size_t> next = 0;
  };
  auto pool = std::make_shared<rotation>();
  while (pool->members.size() < size)
    pool->members.push_back(make_member());
  return Actor{std::move(pool)};
}

} // namespace graph_os
