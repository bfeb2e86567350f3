#pragma once

#include <functional>
#include <mutex>

#include "actors/protocol/message.hpp"

/// JSON-RPC batches, which only revision 2025-03-26 has.
namespace graph_os::rpc {

/// The messages of a checked array, which must hold 1 to 1,000 of them and no `initialize`.
std::expected<std::vector<std::expected<message, rejection>>, rejection> read_batch(
    const wire::payload& text);

/// Gathers the responses to a batch, from any thread, and hands on their array when it is
/// destroyed;
/// "" when there were none.
class batch_response {
public:
  explicit batch_response(std::function<void(std::string)> send) : send_{std::move(send)} {}
  ~batch_response() { send_(responses_.empty() ? "" : wire::array_of(responses_)); }

  /// Ignores "".
  void add(std::string response);

private:
  std::function<void(std::string)> send_;
  std::mutex mutex_;
  std::vector<std::string> responses_;
};

} // namespace graph_os::rpc
