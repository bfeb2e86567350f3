#pragma once

#include <concepts>
#include <memory>
#include <utility>

namespace graph_os {

/// Like `std::function<void(Ts...)>`, but move-only, so that it can own an `answer`.
template <class... Ts>
class callback {
public:
  callback() = default;

  template <std::invocable<Ts...> F>
  callback(F function) : body_{std::make_unique<holder<F>>(std::move(function))} {}

  void operator()(Ts... values) const { body_->call(std::forward<Ts>(values)...); }
  explicit operator bool() const { return body_ != nullptr; }

private:
  struct body {
    virtual ~body() = default;
    virtual void call(Ts&&... values) = 0;
  };

  template <class F>
  struct holder final : body {
    explicit holder(F from) : function{std::move(from)} {}
    void call(Ts&&... values) override { function(std::forward<Ts>(values)...); }
    F function;
  };

  std::unique_ptr<body> body_;
};

} // namespace graph_os
