#pragma once

#include <dlfcn.h>
#include <stdexcept>
#include <string>

namespace graph_os {

/// A shared library that is loaded when one of its functions is first called. libcurl and libpq
/// each bring dozens of others, which would cost start-up time and memory in every process.
class on_demand_library {
public:
  /// `package` is what to install when `file` is missing.
  on_demand_library(const char* file, const char* package)
      : handle_{::dlopen(file, RTLD_NOW)}, file_{file}, package_{package} {}

  void* find(const char* name) const {
    void* function = handle_ ? ::dlsym(handle_, name) : nullptr;
    if (!function)
      throw std::runtime_error{std::string{file_} + " cannot be loaded; install " + package_};
    return function;
  }

private:
  void* handle_;
  const char* file_;
  const char* package_;
};

} // namespace graph_os

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Declares `real`: the function `name` of the library that `loaded_library()` returns.
#define REAL(name) \
  static const auto real = reinterpret_cast<decltype(&name)>(loaded_library().find(#name))

/// Defines the function `name` as a call of the real one.
#define FORWARD(result, name, parameters, ...) \
  result name parameters {                     \
    REAL(name);                                \
    return real(__VA_ARGS__);                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
