#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "actors/runtime/actor.hpp"

namespace graph_os::test {

/// Receives one answer. For tests on a runtime without threads.
template <class T>
class received {
public:
  answer<T> reply() {
    return [value = value_](expected<T> delivered) { value->emplace(std::move(delivered)); };
  }

  bool arrived() const { return value_->has_value(); }
  expected<T>& get() { return value_->value(); }

private:
  std::shared_ptr<std::optional<expected<T>>> value_ =
      std::make_shared<std::optional<expected<T>>>();
};

/// Stands in for an actor, and keeps what it is sent.
template <class Actor>
class probe {
public:
  probe() = default;
  probe(const probe&) = delete;

  /// A kept message may hold its sender, who holds this address.
  ~probe() {
    box_->open = false;
    std::exchange(box_->messages, {}).clear();
  }

  Actor address() const { return Actor{box_}; }

  /// Removes and returns the messages of one type.
  template <class Message>
  std::vector<Message> take() {
    std::vector<Message> taken;
    for (auto& message : std::exchange(box_->messages, {})) {
      if (auto* wanted = std::get_if<Message>(&message))
        taken.push_back(std::move(*wanted));
      else
        box_->messages.push_back(std::move(message));
    }
    return taken;
  }

private:
  struct recorder final : Actor::mailbox {
    void put(typename Actor::message&& content) override {
      if (open)
        messages.push_back(std::move(content));
    }
    bool open = true;
    std::vector<typename Actor::message> messages;
  };

  std::shared_ptr<recorder> box_ = std::make_shared<recorder>();
};

} // namespace graph_os::test
