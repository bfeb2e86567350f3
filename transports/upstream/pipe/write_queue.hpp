#pragma once

#include <deque>

#include "actors/interfaces/link.hpp"

namespace graph_os::upstream {

/// The lines that a child has not read yet.
class write_queue {
public:
  enum class progress : uint8_t { done, blocked, broken };

  /// It takes any one message while it holds less than `most_bytes`.
  explicit write_queue(size_t most_bytes) : most_bytes_{most_bytes} {}

  bool empty() const { return lines_.empty(); }

  /// False when it is full.
  bool add(std::string text, request_id request);

  /// Drops a request of which nothing has been written.
  void withdraw(request_id request);

  /// Writes as much as `fd` takes, many lines at a time.
  progress write_to(int fd);

  /// Empties it, and returns the requests that were not written whole.
  std::vector<request_id> clear();

private:
  struct line {
    std::string text;
    request_id request = 0;
  };

  void consume(size_t count);

  size_t most_bytes_;
  std::deque<line> lines_;
  size_t bytes_ = 0;

  /// How much of the first line has been written.
  size_t written_ = 0;
};

} // namespace graph_os::upstream
