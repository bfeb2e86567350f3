#pragma once

#include <fmt/core.h>
#include <string_view>

/// The log on stderr. Control characters are escaped, so foreign text cannot forge a line.
namespace graph_os::log {

enum class level { debug, info, warning, error };

void set_level(level lowest);

void write(level severity, fmt::string_view format, fmt::format_args values);

template <class... Ts>
void debug(fmt::format_string<Ts...> format, Ts&&... values) {
  write(level::debug, format, fmt::make_format_args(values...));
}

template <class... Ts>
void info(fmt::format_string<Ts...> format, Ts&&... values) {
  write(level::info, format, fmt::make_format_args(values...));
}

template <class... Ts>
void warning(fmt::format_string<Ts...> format, Ts&&... values) {
  write(level::warning, format, fmt::make_format_args(values...));
}

template <class... Ts>
void error(fmt::format_string<Ts...> format, Ts&&... values) {
  write(level::error, format, fmt::make_format_args(values...));
}

} // namespace graph_os::log
