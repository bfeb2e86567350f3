#pragma once

#include <fmt/core.h>
#include <stdexcept>
#include <string>
#include <string_view>

namespace graph_os::graph {

/// What went wrong. The first seven are openCypher's error types.
enum class fault {
  syntax,
  semantic,
  type,
  argument,
  arithmetic,
  entity_not_found,
  constraint,
  unsupported,
  timeout,
  too_large,
  busy,
  unavailable,
};

std::string_view to_string(fault kind);

/// Ends a graph operation. It unwinds through the transaction, so nothing is changed.
class problem : public std::runtime_error {
public:
  problem(fault type, std::string_view code, const std::string& message)
      : runtime_error{message}, kind{type}, detail{code} {}

  fault kind;

  /// A literal such as `UndefinedVariable`: openCypher's name for the case, where it has one.
  std::string_view detail;
};

template <class... Ts>
[[noreturn]] void refuse(fault kind, std::string_view detail, fmt::format_string<Ts...> format,
                         Ts&&... values) {
  throw problem{kind, detail, fmt::format(format, std::forward<Ts>(values)...)};
}

/// Refuses input that is malformed.
template <class... Ts>
[[noreturn]] void invalid(fmt::format_string<Ts...> format, Ts&&... values) {
  refuse(fault::argument, "InvalidArgumentValue", format, std::forward<Ts>(values)...);
}

/// A user's text, short and harmless enough for a message.
std::string quote(std::string_view text);

} // namespace graph_os::graph
