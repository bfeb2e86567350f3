#pragma once

#include <string_view>

/// The spelling of JSON's strings and numbers. simdjson and nlohmann both refuse lone surrogates
/// and numbers past 64 bits, which real children send and which must arrive.
namespace graph_os::wire {

/// Just past the string that starts at `opening_quote`, or `end`.
const char* string_end(const char* opening_quote, const char* end);

/// Just past the value that starts at `at`, or `end`.
const char* value_end(const char* at, const char* end);

bool is_utf8(std::string_view text);

bool has_valid_escapes(std::string_view string_token);

bool is_number(std::string_view token);

} // namespace graph_os::wire
