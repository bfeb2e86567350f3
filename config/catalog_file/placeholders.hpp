#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "config/base/error.hpp"

namespace graph_os::config {

/// A part of a catalog value that stands for something else.
struct placeholder {
  /// The whole of it, within the value.
  std::string_view text;

  /// A variable's name, a secret reference, or a client's own notation such as `input:key`.
  std::string_view name;
  std::optional<std::string_view> fallback;
};

/// A value that is one reference, or else each `${NAME}`, `${env:NAME}`, `${NAME:-default}` and
/// `${reference}` in it. `$${` stands for `${`.
std::vector<placeholder> find_placeholders(std::string_view value);

/// `value` with each placeholder replaced by what `fill` gives for it.
expected<std::string> fill_placeholders(
    std::string_view value, const std::function<expected<std::string>(const placeholder&)>& fill);

} // namespace graph_os::config
