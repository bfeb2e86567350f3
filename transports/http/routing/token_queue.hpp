#pragma once

#include <deque>
#include <mutex>

#include "actors/runtime/runtime.hpp"
#include "config/identity/validator.hpp"

namespace graph_os::http {

/// Verifies tokens off the loop, a few at a time, so that a flood of bad ones takes neither every
/// blocking thread nor unbounded memory.
class token_queue : public std::enable_shared_from_this<token_queue> {
public:
  /// Two requests from each connection that has not shown a valid token yet.
  static constexpr size_t most_waiting = 4096;

  token_queue(runtime& system, std::shared_ptr<config::token_validator> validator)
      : system_{system}, validator_{std::move(validator)} {}

  /// `token` must live until `done` is called, which is on any thread. A full queue answers
  /// `unavailable` at once.
  void verify(std::string_view token, callback<config::token_result> done);

private:
  struct job {
    std::string_view token;
    callback<config::token_result> done;
  };

  void work();

  runtime& system_;
  std::shared_ptr<config::token_validator> validator_;
  std::mutex mutex_;
  std::deque<job> waiting_;
  size_t workers_ = 0;
};

} // namespace graph_os::http
