#pragma once

#include <string_view>

namespace graph_os::fuzz {

/// Aborts when the input takes too much CPU time. Unlike libFuzzer's own timeout, that cannot be
/// the fault of a busy machine.
void run_watched(void (*target)(std::string_view), std::string_view input);

} // namespace graph_os::fuzz
