#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/settings/settings.hpp"

/// Subcommands are plain data, so that only one file pays for compiling CLI11.
namespace graph_os::cli {

enum class exit_code : int { fine = 0, failed = 1, wrong_usage = 2 };

/// Ends a command: `main` prints the message and exits with the code.
struct stop : std::runtime_error {
  stop(exit_code with, const std::string& message) : runtime_error{message}, code{with} {}
  exit_code code;
};

/// The value, or a `stop` with the error's message.
template <class T>
T or_stop(expected<T> value, exit_code code = exit_code::failed) {
  if (!value)
    throw stop{code, value.error().message};
  if constexpr (!std::is_void_v<T>)
    return std::move(*value);
}

struct option {
  enum class takes : uint8_t { nothing, one, many };

  /// "--json", or a name in capitals for a positional argument.
  std::string name;
  std::string help;
  takes values = takes::one;
  bool required = false;
};

inline const option json_flag{"--json", "Print JSON", option::takes::nothing};

/// What was typed, by option name.
class arguments {
public:
  explicit arguments(std::map<std::string, std::vector<std::string>> given)
      : given_{std::move(given)} {}

  bool has(const std::string& name) const { return given_.contains(name); }
  std::string get(const std::string& name, const std::string& otherwise = "") const;
  std::vector<std::string> all(const std::string& name) const;

  /// Stops with `wrong_usage` when the value is no whole number.
  size_t number(const std::string& name, size_t otherwise) const;

private:
  std::map<std::string, std::vector<std::string>> given_;
};

struct command {
  std::string name;
  std::string help;
  std::vector<option> options;

  /// Unset for a command that only groups its subcommands.
  std::function<exit_code(const arguments&)> run;
  std::vector<command> subcommands;
};

/// Parses `words`, which start after the program's name, and runs the command that they name.
exit_code run(const command& root, std::vector<std::string> words, const std::string& help_footer);

/// Loads the settings, sets the log level and logs their warnings. Stops with `wrong_usage`.
config::settings load_settings(const config::string_map& flags = {});

} // namespace graph_os::cli
