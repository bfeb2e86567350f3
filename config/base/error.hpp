#pragma once

#include <fmt/core.h>
#include <string>
#include <tl/expected.hpp>

namespace graph_os {

/// What is wrong and what to do, in words for a person. Never holds a secret.
struct error {
  std::string message;
};

template <class T>
using expected = tl::expected<T, error>;

/// `return fail("port {} is taken", port);`
template <class... Ts>
tl::unexpected<error> fail(fmt::format_string<Ts...> format, Ts&&... values) {
  return tl::unexpected<error>{error{fmt::format(format, std::forward<Ts>(values)...)}};
}

/// Passes an error on.
inline tl::unexpected<error> fail(error cause) {
  return tl::unexpected<error>{std::move(cause)};
}

} // namespace graph_os
