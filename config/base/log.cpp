#include "config/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <atomic>

#include "config/base/json.hpp"
#include "config/base/log_fields.hpp"
#include "config/base/log_filter.hpp"
#include "config/base/text.hpp"
#include "config/base/time.hpp"

namespace graph_os::log {
namespace {

std::atomic<void (*)(std::string&)> line_filter{nullptr};
std::atomic<bool> as_json = false;

spdlog::logger& logger() {
  static spdlog::logger instance{"graph-os", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  return instance;
}

spdlog::level::level_enum to_spdlog(level severity) {
  return static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(severity));
}

std::string cleaned(std::string_view text) {
  std::string line{text};
  if (auto* filter = line_filter.load())
    filter(line);
  return printable(line);
}

/// A text value has quotes where it could otherwise pass for more fields.
std::string spelled(const field& one, bool in_json) {
  if (one.is_number)
    return std::string{one.value};
  auto text = cleaned(one.value);
  return in_json || text.find_first_of(" =\"") != std::string::npos ? dump(text) : text;
}

std::string json_opening(level severity, std::string_view message) {
  constexpr std::array<std::string_view, 4> names{"debug", "info", "warning", "error"};
  return fmt::format(R"({{"time":"{}","level":"{}","message":{})",
                     to_rfc3339(timestamp::clock::now()), names[static_cast<size_t>(severity)],
                     dump(cleaned(message)));
}

} // namespace

void set_level(level lowest) {
  logger().set_level(to_spdlog(lowest));
}

void set_filter(void (*filter)(std::string& line)) {
  line_filter = filter;
}

void use_json() {
  logger().set_pattern("%v");
  as_json = true;
}

bool uses_json() {
  return as_json;
}

bool is_enabled(level severity) {
  return logger().should_log(to_spdlog(severity));
}

void write_fields(level severity, std::string_view message, std::initializer_list<field> fields) {
  if (!is_enabled(severity))
    return;
  const bool in_json = as_json;
  auto line = in_json ? json_opening(severity, message) : cleaned(message);
  for (const auto& one : fields)
    if (!one.value.empty())
      line += in_json ? fmt::format(R"(,"{}":{})", one.name, spelled(one, true))
                      : fmt::format(" {}={}", one.name, spelled(one, false));
  logger().log(to_spdlog(severity), in_json ? line + "}" : line);
}

void write(level severity, fmt::string_view format, fmt::format_args values) {
  if (is_enabled(severity))
    write_fields(severity, fmt::vformat(format, values), {});
}

} // namespace graph_os::log
