#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace graph_os::bench {

/// Answers each POST to a loopback port with the JSON that `answer` gives for its body, or with 202
/// when that is empty. It reads only HTTP as graph-os writes it. Returns only on failure.
int serve_http(uint16_t port, std::string (*answer)(std::string_view));

} // namespace graph_os::bench
