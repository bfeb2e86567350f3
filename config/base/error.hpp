#pragma once

#include <fmt/core.h>
#include <expected>
#include <string>

namespace graph_os {

/// What is wrong and what to do, in words for a person. Never holds a secret.
struct error {
  std::string message;
};

template <class T>
using expected = std::expected<T, error>;

/// `return fail("port {} is taken", port);`
template <class... Ts>
std::unexpected<error> fail(fmt::format_string<Ts...> format, Ts&&... values) {
  return std::unexpected<error>{error{fmt::format(format, std::forward<Ts>(values)...)}};
}

/// Passes an error on.
inline std::unexpected<error> fail(error cause) {
  return std::unexpected<error>{std::move(cause)};
}

} // namespace graph_os
