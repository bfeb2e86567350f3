#pragma once

#include "actors/protocol/wire.hpp"

/// JSON-RPC 2.0 as MCP uses it.
namespace graph_os::rpc {

enum code : int {
  resource_not_found = -32002, // up to 2025-11-25
  header_mismatch = -32020,
  missing_capability = -32021,
  unsupported_version = -32022,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_params = -32602,
  internal_error = -32603,
  parse_error = -32700,
};

/// A JSON-RPC error object, ours or a peer's.
struct failure {
  wire::payload object;

  int code() const;
  std::string message() const;
};

/// `data` is JSON text.
failure make_failure(int code, std::string_view message, std::string_view data = {});

/// A checked message. Its views point into `text`, which copies share.
struct message {
  enum class kind : uint8_t { request, notification, response };

  kind type{};
  wire::payload text;

  /// JSON text: a string or an integer. Empty in a notification.
  std::string_view id;
  std::string method;
  wire::object params;

  /// `params._meta`.
  wire::object meta;

  /// A response has one of these two.
  std::string_view result;
  std::string_view error;

  bool is_request() const { return type == kind::request; }

  /// Whether it names its revision in `_meta`, as every request of 2026-07-28 does.
  bool names_revision() const;
};

/// A text that is no message.
struct rejection {
  /// The id, where one could be made out.
  std::string id;
  failure cause;
};

/// Checks `text` with `wire::check`. This takes about a millisecond a megabyte, so a text of more
/// than `large_text` belongs off the loop. The payload is an array when it is a batch.
std::expected<wire::payload, rejection> check(std::string text, wire::duplicate_keys duplicates);

/// Finds the fields of a checked text.
std::expected<message, rejection> read(wire::payload text);

/// `check`, then `read`. A client's text must have no key twice; a child's may.
std::expected<message, rejection> parse(std::string text, wire::duplicate_keys duplicates);

inline constexpr size_t large_text = 256 << 10;

/// The id within the start of a text that is broken or cut short; empty if it is not there.
std::string salvage_id(std::string_view text);

// Ids, params and results are JSON text, and may be empty where the member is optional.
std::string request(std::string_view id, std::string_view method, std::string_view params);
std::string notification(std::string_view method, std::string_view params = {});
std::string response(std::string_view id, std::string_view result);
std::string response(std::string_view id, const failure& cause);

} // namespace graph_os::rpc
