#pragma once

#include <chrono>
#include <string>

namespace graph_os {

using duration = std::chrono::steady_clock::duration;

/// For deadlines within this process.
using instant = std::chrono::steady_clock::time_point;

/// For what is stored, shown, or compared with another machine.
using timestamp = std::chrono::system_clock::time_point;

/// RFC 3339 in UTC with milliseconds, such as 2026-07-28T09:30:00.125Z.
std::string to_rfc3339(timestamp time);

} // namespace graph_os
