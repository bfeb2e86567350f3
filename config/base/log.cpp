#include "config/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "config/base/text.hpp"

namespace graph_os::log {
namespace {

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

void write(level severity, fmt::string_view format, fmt::format_args values) {
  if (logger().should_log(to_spdlog(severity)))
    logger().log(to_spdlog(severity), printable(fmt::vformat(format, values)));
}

} // namespace graph_os::log
