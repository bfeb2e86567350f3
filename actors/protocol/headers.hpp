#pragma once

#include "actors/protocol/message.hpp"

/// The HTTP headers in which 2026-07-28 repeats parts of a request's body.
namespace graph_os::mcp {

/// Names and values, the values as they travel.
using header_list = std::vector<std::pair<std::string, std::string>>;

/// An argument that a tool's schema marks with `x-mcp-header`.
struct header_param {
  /// The whole name, such as Mcp-Param-Region.
  std::string header;
  std::vector<std::string> path;
};

/// The marked arguments of an input schema. An error means that the tool's definition is invalid.
expected<std::vector<header_param>> header_params(const nlohmann::json& input_schema);

/// The Mcp-Param headers for a call with these `arguments`.
header_list param_headers(const std::vector<header_param>& params, std::string_view arguments);

/// What is wrong with the Mcp-Param headers that a client `sent`, if anything.
std::optional<std::string> param_mismatch(const std::vector<header_param>& params,
                                          std::string_view arguments, const header_list& sent);

/// The member of `params` that Mcp-Name repeats for this method; empty when it has none.
std::string_view named_by(std::string_view method);

/// `text` as it is, or in the Base64 form when a header cannot hold it.
std::string encode_header(std::string_view text);

/// Nothing when the value is malformed.
std::optional<std::string> decode_header(std::string_view value);

} // namespace graph_os::mcp
