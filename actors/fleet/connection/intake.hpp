#pragma once

#include "actors/interfaces/link.hpp"
#include "actors/protocol/outcome.hpp"
#include "config/secrets/mask.hpp"

/// Turns the texts that a child sends into checked and masked messages.
namespace graph_os::fleet {

struct heard_response {
  /// 0 when it names no request of ours.
  upstream::request_id request = 0;
  mcp::outcome outcome;
};

/// A request or a notification.
struct heard_method {
  /// JSON text; empty in a notification.
  std::string id;
  std::string method;
  wire::payload params;

  /// The request whose response stream carried it, if any.
  upstream::request_id during = 0;
};

/// A line that is no message, fit to show the operator.
struct heard_noise {
  std::string line;
};

struct heard_batch;

using heard = std::variant<heard_noise, heard_response, heard_method, heard_batch>;

/// Revision 2025-03-26 lets a child send several messages as one array.
struct heard_batch {
  std::vector<heard> messages;
};

/// Takes about a millisecond a megabyte. Only a `modern` child's result can be `input_needed`.
heard digest(upstream::received message, const config::mask& secrets, bool modern);

/// A line of a child's log: masked, cut short and printable.
std::string log_line(std::string text, const config::mask& secrets);

/// Also hides each long line of a secret, because a log comes line by line.
config::mask mask_of(const std::vector<std::string>& secrets);

/// The request of ours that an id or a progress token names, or 0.
upstream::request_id own_id(std::string_view value);

} // namespace graph_os::fleet
