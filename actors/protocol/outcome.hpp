#pragma once

#include <variant>

#include "actors/protocol/message.hpp"

/// How a request can end, between the two edges where revisions are translated.
namespace graph_os::mcp {

/// A result object as its maker wrote it.
struct result {
  wire::payload object;

  /// Whether it says `isError: true`.
  bool is_error() const;
};

enum class refusal_code : uint8_t {
  unknown_tool,
  invalid_arguments,
  confirmation_required,
  confirmation_declined,
  timeout,
  busy,
  circuit_open,
  unavailable,
  rate_limited,
  too_large,
  not_found,
  audit_unavailable,
};

enum class executed : uint8_t { no, yes, unknown };

std::string_view to_string(refusal_code code);
std::string_view to_string(executed value);

/// graph-os's own no.
struct refusal {
  refusal_code code;

  /// The cause and the next step, for a model. Whether the call ran is added from `ran`.
  std::string text;
  executed ran = executed::no;
  std::string approval_id;

  /// `text`, and whether the call ran.
  std::string explanation() const;

  /// The tool result that carries it.
  result to_result() const;

  /// The error that carries it, for requests that are not tool calls.
  rpc::failure to_failure() const;
};

/// A child of 2026-07-28 wants the request again, with answers.
struct input_needed {
  /// `inputRequests` and `requestState` as JSON text; either may be empty.
  wire::payload requests;
  wire::payload state;
};

/// The caller gave up, and gets no response.
struct cancelled {};

using outcome = std::variant<result, rpc::failure, refusal, input_needed, cancelled>;

/// A content block of text, as JSON text.
std::string text_block(std::string_view text);

/// A tool result of one text block.
result text_result(std::string_view text, bool is_error = false);

/// A tool result with `object`, which is JSON text, as `structuredContent` and as text. A `note`
/// follows as a second block.
result structured_result(std::string_view object, std::string_view note = {});

/// Our name and version as an `Implementation` object.
const std::string& implementation();

} // namespace graph_os::mcp
