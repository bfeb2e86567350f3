#pragma once

#include "actors/protocol/message.hpp"
#include "actors/protocol/revision.hpp"

namespace graph_os::serving {

/// The levels of log messages, the mildest first.
std::optional<size_t> log_rank(std::string_view level);

/// What a client has said of itself: once in `initialize`, or in each request of 2026-07-28.
struct client_profile {
  mcp::revision revision = mcp::modern;
  wire::payload capabilities;

  /// Empty when it wants no log messages.
  std::string log_level;

  bool is_modern() const { return revision == mcp::modern; }
  bool shows_forms() const;
  bool wants_log(std::string_view level) const;

  /// The capabilities that this request to the client needs and it lacks, as JSON text; empty when
  /// it can be asked.
  std::string_view lacks(std::string_view method, std::string_view params) const;

  static std::expected<client_profile, rpc::failure> from_initialize(const rpc::message& request);
  static std::expected<client_profile, rpc::failure> from_meta(const rpc::message& request);
};

/// The revisions that we speak, the newest first, as a JSON array.
std::string supported_revisions();

} // namespace graph_os::serving
