#pragma once

#include <optional>

#include "actors/interfaces/spans.hpp"

/// The `traceparent` of W3C Trace Context.
namespace graph_os::serving {

struct traceparent {
  span_context context;
  bool sampled = false;

  /// Nothing for a text that is none, which the standard says to ignore.
  static std::optional<traceparent> parse(std::string_view text);

  std::string to_string() const;
};

} // namespace graph_os::serving
