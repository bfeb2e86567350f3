#include "config/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <atomic>

#include "config/base/log_filter.hpp"
#include "config/base/text.hpp"

namespace graph_os::log {
namespace {

std::atomic<void (*)(std::string&)> line_filter{nullptr};

spdlog::logger& logger() {
  static spdlog::logger instance{"graph-os", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  return instance;
}

spdlog::level::level_enum to_spdlog(level severity) {
  return static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(severity));
}

} // namespace

void set_level(level lowest) {
  logger().set_level(to_spdlog(lowest));
}

void set_filter(void (*filter)(std::string& line)) {
  line_filter = filter;
}

void write(level severity, fmt::string_view format, fmt::format_args values) {
  if (!logger().should_log(to_spdlog(severity)))
    return;
  auto line = fmt::vformat(format, values);
  if (auto* filter = line_filter.load())
    filter(line);
  logger().log(to_spdlog(severity), printable(line));
}

} // namespace graph_os::log
