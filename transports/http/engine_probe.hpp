#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "actors/runtime/runtime.hpp"

namespace graph_os::http {

/// Asks the shared engine whether it answers, for readiness checks. Anyone can send those, so one
/// question is out at a time, and its answer serves for a second. For any thread.
class engine_probe : public std::enable_shared_from_this<engine_probe> {
public:
  /// `answers` blocks.
  engine_probe(runtime& system, std::function<bool()> answers)
      : system_{system}, answers_{std::move(answers)} {}

  /// Calls `tell` within two seconds. An engine that takes longer does not answer.
  void ask(callback<bool> tell);

private:
  void start();
  void settle(bool answered, bool ended);

  runtime& system_;
  std::function<bool()> answers_;

  std::mutex mutex_;
  bool answered_ = false;
  instant valid_until_;
  bool asking_ = false;
  runtime::alarm deadline_;
  std::vector<callback<bool>> waiting_;
};

} // namespace graph_os::http
